"""A table with the record of how it was read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from harness.core.document import Document
from harness.core.geometry import Region
from harness.core.model import Rounds
from harness.core.model_settings import ModelSettings
from harness.core.table import Table, TableStatus
from harness.core.task import Context


@dataclass(frozen=True, kw_only=True)
class Shown:
    """One image that a reader was shown."""

    path: str
    """In the run's folder, at the size that the service delivers."""
    region: Region
    width: int
    height: int
    dpi: float
    delivered_dpi: float


@dataclass(frozen=True, kw_only=True)
class Attempt:
    purpose: str
    images: tuple[Shown, ...]
    in_strips: bool
    inputs: str
    """A hash of all that the reader was given."""
    status: TableStatus = "ok"
    error: str = ""
    raw_reply: str | None = None
    used: bool = True


@dataclass(frozen=True)
class Extracted:
    table: Table
    attempts: tuple[Attempt, ...] = ()
    """Empty if it was not read from images."""
    printed: str = ""
    """Its text layer, kept in a dry run to size the requests that would follow."""


class Reader(Protocol):
    """An extractor that may ask a model."""

    @property
    def name(self) -> str: ...

    def models(self) -> Sequence[ModelSettings]: ...

    def hashes(self) -> dict[str, str]: ...

    def read(self, document: Document, context: Context) -> Rounds[list[Extracted]]: ...
