"""What goes into the grid builder, and what comes out."""

from collections.abc import Sequence
from dataclasses import dataclass

from harness.core.text import Rule, Word


@dataclass(frozen=True)
class Piece:
    """All that is printed in one region of a table, caption and footnotes included: upright, in points."""

    words: Sequence[Word]
    rules: Sequence[Rule] = ()


@dataclass(frozen=True)
class Reading:
    """A table as read. With neither headers nor rows, the pieces held no table."""

    headers: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    caption: str = ""
    footnotes: str = ""
    notes: tuple[str, ...] = ()
