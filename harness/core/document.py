"""A document as extraction sees it: with no way to its ground truth."""

from dataclasses import dataclass
from pathlib import Path

from harness.core.geometry import Region


@dataclass(frozen=True)
class Document:
    id: str
    path: Path
    tags: tuple[str, ...] = ()
    given_regions: tuple[tuple[Region, ...], ...] | None = None
    """The pieces of each true table. Set under `crop=truth` alone."""
