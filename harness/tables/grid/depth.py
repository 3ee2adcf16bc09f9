"""How many lines at the top of a table are its header."""

from collections.abc import Sequence
from itertools import pairwise

from harness.core.geometry import Box
from harness.tables.grid.phrases import Line
from harness.tables.grid.ruling import Ruling

_MAX_LINES = 12
_MAX_NAME_WORDS = 8  # on one line of a column's name
_MIN_FULL_COVER = 0.93  # of the table's width, under a rule that closes the header
_MIN_DATA_SHARE = 0.5  # of a line's phrases after the first, that are figures
_MAX_LEADING = 1.3  # in ems, between the lines of one header cell


def header_depth(lines: Sequence[Line], ruling: Ruling) -> int:
    """At least one. A rule decides where there is one, unless the line above it heads groups of columns."""
    extent = Box.around(phrase.box for line in lines for phrase in line)
    depths = range(1, min(len(lines), _MAX_LINES + 1))
    closed = [depth for depth in depths if _is_closed(lines[depth - 1], lines[depth], ruling, extent)]
    data = [depth for depth in depths if _is_data(lines[depth], extent)]
    if not closed or sum(depth < closed[0] for depth in data) > 1:
        return _unruled_depth(lines, data[0] if data else 1, extent)
    depth = next(
        (at for at, end in pairwise(closed) if not _heads_groups(lines[:at], lines[at:end], extent)),
        closed[-1],
    )
    # The lowest tier of names may have no rule under it.
    below = lines[depth]
    if (
        not _has_stub(below, extent)
        and len(below) > _breadth(lines[:depth])
        and not any(p.is_value for p in below)
    ):
        return max(
            depth + 1, _unruled_depth(lines, next((at for at in data if at > depth), 0), extent, depth)
        )
    return depth


def _breadth(lines: Sequence[Line]) -> int:
    """The most phrases that stand side by side, level or not."""
    count, reached = 0, float("-inf")
    for box in sorted((phrase.box for line in lines for phrase in line), key=lambda box: box.x1):
        if box.x0 >= reached:
            count, reached = count + 1, box.x1
    return count


def _is_closed(above: Line, below: Line, ruling: Ruling, extent: Box) -> bool:
    return ruling.cover(above[0].box.mid_y, below[0].box.mid_y, extent) >= _MIN_FULL_COVER


def _has_stub(line: Line, extent: Box) -> bool:
    return line[0].box.x0 - extent.x0 <= 2 * line[0].size


def _is_data(line: Line, extent: Box) -> bool:
    figures = sum(phrase.is_value and phrase.text[0] not in "(%[" for phrase in line[1:])
    return _has_stub(line, extent) and figures > 0 and figures >= _MIN_DATA_SHARE * (len(line) - 1)


def _heads_groups(upper: Sequence[Line], lower: Sequence[Line], extent: Box) -> bool:
    """Whether the band under a rule is a further tier of headers."""
    widest = max(lower, key=len)
    if _breadth(lower) <= _breadth(upper) or len(lower) > _MAX_LINES / 2:
        return False
    if any(len(phrase.words) > _MAX_NAME_WORDS for line in lower for phrase in line):
        return False
    data = sum(_is_data(line, extent) for line in lower)
    return not data or (len(lower) == 1 and all(phrase.bold for phrase in widest))


def _unruled_depth(lines: Sequence[Line], first_data: int, extent: Box, depth: int = 1) -> int:
    """Up to the first figures, less the section headings and wrapped labels just above them."""
    tiers = [at for at in range(depth, first_data) if len(lines[at]) > 2 * _breadth(lines[:at])]
    depth = max([depth, *tiers[:1]])
    while depth < first_data:
        line, above = lines[depth], lines[depth - 1]
        stub = _has_stub(line, extent)
        wraps = (
            line[0].baseline - above[0].baseline <= _MAX_LEADING * line[0].size and line[0].text[0].islower()
        )
        finer = len(line) > _breadth(lines[:depth])
        if (
            sum(phrase.is_value for phrase in line) > len(line) / 2
            and not finer
            and not wraps
            and line[0].text[0] not in "(%["
        ):
            break
        if stub and not wraps and not finer and not (len(line) > 1 and all(phrase.bold for phrase in line)):
            break
        depth += 1
    return depth
