"""A table that has been found but not yet read."""

from dataclasses import dataclass

from harness.core.geometry import Region


@dataclass(frozen=True, kw_only=True)
class Located:
    table_id: str
    regions: tuple[Region, ...]
    """Its pieces in reading order, each with whatever caption and footnotes are printed by it."""
    caption: str = ""
    """From the text layer, with its label; empty if there is none."""
    notes: tuple[str, ...] = ()
