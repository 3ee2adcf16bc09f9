"""The lines of a header to one name for each column."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from harness.core.geometry import Box
from harness.tables.grid.columns import Entry
from harness.tables.grid.ruling import Ruling
from harness.tables.grid.spans import Heading, widen_headings
from harness.tables.grid.text import join_lines, open_brackets

TIER_JOINT = " / "

_MIN_SIZE_RATIO = 0.8  # between the lines of one cell

# In ems.
_MAX_LEADING = 1.45  # between the lines of one cell
_MAX_LINE_GAP = 0.75
_ALIGNED = 0.3


def name_columns(
    lines: Sequence[Sequence[Entry]], extents: Sequence[Box], ruling: Ruling
) -> tuple[list[str], int]:
    """The names, and how many headings had their span guessed with no rule to go by."""
    headings = _stack(lines, ruling)
    guessed = widen_headings(headings, extents, ruling)
    tiers = ([heading for heading in headings if column in heading.columns] for column in range(len(extents)))
    return [_name(over, ruling) for over in tiers], guessed


def _name(tiers: Sequence[Heading], ruling: Ruling) -> str:
    name = tiers[0].text if tiers else ""
    for upper, lower in pairwise(tiers):
        close = lower.box.y0 - upper.box.y1 <= _MAX_LINE_GAP * ruling.em
        if upper.columns == lower.columns and close and not ruling.parts_down(upper.box, lower.box):
            name = join_lines([name, lower.text])
        elif lower.text != upper.text:
            name += TIER_JOINT + lower.text
    return name


def _stack(lines: Sequence[Sequence[Entry]], ruling: Ruling) -> list[Heading]:
    """Gather the lines of each header cell, from top to bottom."""
    headings: list[Heading] = []
    for line in lines:
        earlier = list(headings)
        for entry in line:
            over = [h for h in earlier if h.entries[-1].box.overlap_x(entry.box) > 0]
            if over and _continues(above := max(over, key=lambda h: h.box.y1), entry, line, ruling):
                above.entries.append(entry)
                above.columns = range(
                    min(above.columns[0], entry.first), max(above.columns[-1], entry.last) + 1
                )
            else:
                headings.append(Heading([entry], entry.columns))
    return headings


def _continues(heading: Heading, entry: Entry, line: Sequence[Entry], ruling: Ruling) -> bool:
    last, em = heading.entries[-1], ruling.em
    if (
        ruling.parts_down(last.box, entry.box)
        or entry.phrase.baseline - last.phrase.baseline > _MAX_LEADING * em
    ):
        return False
    if sum(other.first <= heading.columns[-1] and other.last >= heading.columns[0] for other in line) > 1:
        return False
    if entry.phrase.size < _MIN_SIZE_RATIO * last.phrase.size and entry.text[0].isupper():
        return False
    if open_brackets(heading.text) > 0 or last.text[-1] in "-,/":
        return True
    if entry.text[:2].islower() and last.columns == entry.columns and not _opens_group(last, entry, line):
        return True
    offsets = (last.box.x0 - entry.box.x0, last.box.mid_x - entry.box.mid_x, last.box.x1 - entry.box.x1)
    return min(map(abs, offsets)) <= _ALIGNED * em and not _opens_group(last, entry, line)


def _opens_group(upper: Entry, entry: Entry, line: Sequence[Entry]) -> bool:
    """Whether `entry` is one of a set of names that repeats under several headings, as Mean and SD do."""
    if entry.phrase.order[0] == upper.phrase.order[-1] + 1:
        return False
    counts = Counter(other.text for other in line)
    following = [other for other in line if other.first == entry.last + 1]
    return counts[entry.text] > 1 and any(counts[o.text] > 1 and o.text != entry.text for o in following)
