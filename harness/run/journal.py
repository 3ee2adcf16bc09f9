"""The batches that have been submitted and not yet collected, kept on disk beside the cache."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from uuid import uuid4

from filelock import FileLock

from harness.core.errors import InputError
from harness.core.files import write_atomically

_SCHEMA_VERSION = 1


@dataclass(kw_only=True)
class OpenBatch:
    schema_version: int = _SCHEMA_VERSION
    name: str = field(default_factory=lambda: uuid4().hex)
    batch_id: str | None = None
    """None from just before it is submitted until the service has answered."""
    created: float
    subjects: dict[str, str]
    """By cache key, which is also the request's id in the batch."""

    def charge(self, key: str) -> str:
        return f"{self.name}:{key}"


class Journal:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self.lock = FileLock(folder / "lock")
        """Held while batches are submitted or collected, so that two runs never submit one request."""

    def read(self) -> list[OpenBatch]:
        batches = []
        for path in sorted(self._folder.glob("*.json")):
            try:
                batch = OpenBatch(**json.loads(path.read_bytes()))
            except (ValueError, TypeError) as error:
                raise InputError(f"{path} names a batch that may be paid for, but cannot be read.") from error
            if batch.schema_version > _SCHEMA_VERSION:
                raise InputError(f"{path} has a newer schema_version than this version reads.")
            batches.append(batch)
        return batches

    def save(self, batch: OpenBatch) -> None:
        write_atomically(self._path(batch), json.dumps(asdict(batch)))

    def remove(self, batch: OpenBatch) -> bool:
        """Whether it was still there."""
        present = self._path(batch).exists()
        self._path(batch).unlink(missing_ok=True)
        return present

    def _path(self, batch: OpenBatch) -> Path:
        return self._folder / f"{batch.name}.json"
