"""One content hash, for caches, provenance and fingerprints."""

import hashlib
import json
from pathlib import Path


def digest(value: object) -> str:
    """SHA-256 of bytes, or of anything else as canonical JSON."""
    data = value if isinstance(value, bytes) else json.dumps(value, sort_keys=True).encode()
    return hashlib.sha256(data).hexdigest()


def digest_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
