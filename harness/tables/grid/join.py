"""Joining the pieces of a table that is continued on another page or column."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rapidfuzz import fuzz

from harness.core.geometry import Box
from harness.tables.grid.phrases import Line
from harness.tables.grid.reading import Strain

_MIN_LIKENESS = 80  # out of 100, between texts that repeat each other
_CONTINUED = re.compile(r"(?i)\W+cont(?:inued|['’]?d)?\W*$")


@dataclass(frozen=True)
class Part:
    """The grid of one piece."""

    headers: list[str]
    rows: list[list[str]]
    extents: list[Box]
    strain: Strain


def repeated_lines(lines: Sequence[Line], headers: Sequence[str]) -> int:
    """How many lines at the top of a later piece say again, wholly or in part, what the header said."""
    said = " ".join(headers).lower()
    for count, line in enumerate(lines):
        names = [phrase.text.lower().rstrip("-") for phrase in line]
        again = [name for name in names if fuzz.partial_ratio(name, said) >= _MIN_LIKENESS]
        if 2 * sum(map(len, again)) <= sum(map(len, names)) or (len(line) == 1 and line[0].is_value):
            return count
    return len(lines)


def adds_columns(whole: Part, part: Part) -> bool:
    """Whether the piece gives further columns for the same rows."""
    if len(part.rows) != len(whole.rows) or part.headers == whole.headers or len(part.rows) < 2:
        return False
    return all(fuzz.ratio(a[0], b[0]) >= _MIN_LIKENESS for a, b in zip(whole.rows, part.rows, strict=True))


def join_beside(whole: Part, part: Part) -> Part:
    rows = [left + right[1:] for left, right in zip(whole.rows, part.rows, strict=True)]
    return Part(
        whole.headers + part.headers[1:], rows, whole.extents + part.extents[1:], whole.strain + part.strain
    )


def join_below(whole: Part, part: Part) -> Part:
    """The rows of `part` under those of `whole`. The one with fewer columns is spread over the other's."""
    if len(part.extents) > len(whole.extents):
        headers, *rows = _spread([whole.headers, *whole.rows], whole.extents, part.extents)
        whole = replace(whole, headers=headers, rows=rows, extents=part.extents)
    rows = _spread(part.rows, part.extents, whole.extents)
    if rows and _repeats_section(rows[0], whole.rows):
        rows = rows[1:]
    return replace(whole, rows=whole.rows + rows, strain=whole.strain + part.strain)


def _repeats_section(row: Sequence[str], earlier: Sequence[Sequence[str]]) -> bool:
    """Whether the row names again the section that the last piece ended in."""
    section = next((other[0] for other in reversed(earlier) if not any(other[1:])), None)
    return len(row) > 1 and not any(row[1:]) and _CONTINUED.sub("", row[0]) == section


def _spread(rows: list[list[str]], own: Sequence[Box], wider: Sequence[Box]) -> list[list[str]]:
    if len(own) == len(wider):
        return rows
    shifts = (0, wider[0].x0 - own[0].x0, wider[-1].x1 - own[-1].x1)
    _, places = min(_nearest_columns(own, wider, shift) for shift in shifts)
    return [[row[places.index(c)] if c in places else "" for c in range(len(wider))] for row in rows]


def _nearest_columns(own: Sequence[Box], wider: Sequence[Box], shift: float) -> tuple[float, list[int]]:
    """The total distance, and the column of `wider` for each of `own`, in order and no two the same."""
    best: list[tuple[float, list[int]]] = [(float("inf") if n else 0, []) for n in range(len(own) + 1)]
    for column, target in enumerate(wider):
        for count in range(len(own), 0, -1):
            box, (cost, places) = own[count - 1], best[count - 1]
            distance = min(abs(box.x0 + shift - target.x0), abs(box.mid_x + shift - target.mid_x))
            best[count] = min(best[count], (cost + distance, [*places, column]))
    return best[-1]
