"""The lines of a header to one name for each column."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise, product

from harness.core.geometry import Box
from harness.tables.grid.columns import Entry
from harness.tables.grid.ruling import Ruling
from harness.tables.grid.text import join_lines, open_brackets

TIER_JOINT = " / "

_MIN_SIZE_RATIO = 0.8  # between the lines of one cell

# In ems.
_MAX_LEADING = 1.45  # between the lines of one cell
_MAX_LINE_GAP = 0.75
_ALIGNED = 0.3
_MAX_OFF_CENTRE = 1.5


@dataclass(eq=False)
class _Heading:
    entries: list[Entry]
    columns: range = field(init=False)

    def __post_init__(self) -> None:
        self.columns = self.entries[0].columns

    @property
    def box(self) -> Box:
        return Box.around(entry.box for entry in self.entries)

    @property
    def text(self) -> str:
        return join_lines(entry.text for entry in self.entries).replace("\n", " ")


def name_columns(
    lines: Sequence[Sequence[Entry]], extents: Sequence[Box], ruling: Ruling
) -> tuple[list[str], int]:
    """The names, and how many headings had their span guessed with no rule to go by."""
    headings = _stack(lines, ruling)
    guessed = 0
    for heading in sorted(headings, key=lambda heading: -heading.box.y1):
        if sure := _repeated_span(heading, headings, extents) or _ruled_span(
            heading, headings, extents, ruling
        ):
            heading.columns = sure
        else:
            heading.columns = _aligned_span(
                heading, headings, extents, _room(heading, headings, extents), ruling.em
            )
            guessed += len(heading.columns) > 1
    _cover_unnamed(headings, extents, ruling.em)
    return [
        _name([h for h in headings if column in h.columns], ruling) for column in range(len(extents))
    ], guessed


def _cover_unnamed(headings: Sequence[_Heading], extents: Sequence[Box], em: float) -> None:
    """A column that has only its group's name falls under the flush-left name before it in that group."""
    for column in range(2, len(extents)):
        own, before = ([h for h in headings if at in h.columns] for at in (column, column - 1))
        if own and own == before[:-1] and abs(before[-1].box.x0 - extents[column - 1].x0) <= em / 2:
            before[-1].columns = range(before[-1].columns[0], column + 1)


def _name(tiers: Sequence[_Heading], ruling: Ruling) -> str:
    name = tiers[0].text if tiers else ""
    for upper, lower in pairwise(tiers):
        close = lower.box.y0 - upper.box.y1 <= _MAX_LINE_GAP * ruling.em
        if upper.columns == lower.columns and close and not ruling.parts_down(upper.box, lower.box):
            name = join_lines([name, lower.text])
        elif lower.text != upper.text:
            name += TIER_JOINT + lower.text
    return name


def _stack(lines: Sequence[Sequence[Entry]], ruling: Ruling) -> list[_Heading]:
    """Gather the lines of each header cell, from top to bottom."""
    headings: list[_Heading] = []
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
                headings.append(_Heading([entry]))
    return headings


def _continues(heading: _Heading, entry: Entry, line: Sequence[Entry], ruling: Ruling) -> bool:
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


def _rivals(heading: _Heading, headings: Sequence[_Heading]) -> list[_Heading]:
    """The other headings on its tier."""
    return [other for other in headings if other is not heading and other.box.overlap_y(heading.box) > 0]


def _below(heading: _Heading, headings: Sequence[_Heading]) -> list[_Heading]:
    return [other for other in headings if other.box.y0 > heading.box.mid_y and other.box.y1 > heading.box.y1]


def _room(heading: _Heading, headings: Sequence[_Heading], extents: Sequence[Box]) -> range:
    """The columns that it could span: those about it that have a lower heading and none on its own tier."""
    taken = {column for rival in _rivals(heading, headings) for column in rival.columns}
    free = {column for lower in _below(heading, headings) for column in lower.columns} - taken
    first, last = heading.columns[0], heading.columns[-1]
    if free.isdisjoint(heading.columns):
        return heading.columns
    while first - 1 in free:
        first -= 1
    while last + 1 in free:
        last += 1
    return range(first, last + 1)


def _repeated_span(heading: _Heading, headings: Sequence[_Heading], extents: Sequence[Box]) -> range | None:
    """Its share of a run of names that repeats once under each heading of its tier."""
    below, tier = _below(heading, headings), [heading, *_rivals(heading, headings)]
    names = [
        tuple(lower.text.replace(" ", "") for lower in below if column in lower.columns)
        for column in range(len(extents))
    ]
    for start, width in product(range(heading.columns[-1] + 1), range(2, len(names) // 2 + 1)):
        first = names[start : start + width]
        if not all(first) or len(set(first)) < width:
            continue
        count = next(n for n in range(len(names)) if names[start + n * width :][:width] != first)
        blocks = [range(start + n * width, start + (n + 1) * width) for n in range(count)]
        over = [[h for h in tier if extents[b[0]].x0 <= h.box.mid_x <= extents[b[-1]].x1] for b in blocks]
        if len(blocks) > 1 and all(len(found) == 1 for found in over) and [heading] in over:
            block = blocks[over.index([heading])]
            return block if set(heading.columns) <= set(block) and _is_whole(blocks, names, tier) else None
    return None


def _is_whole(blocks: Sequence[range], names: Sequence[tuple[str, ...]], tier: Sequence[_Heading]) -> bool:
    """Whether the last block ends its heading's columns, as against a column that only it has."""
    after = blocks[-1].stop
    return after == len(names) or not names[after] or any(h.columns[-1] >= after for h in tier)


def _ruled_span(
    heading: _Heading, headings: Sequence[_Heading], extents: Sequence[Box], ruling: Ruling
) -> range | None:
    """The columns between the rules at its sides, or over the rule beneath it."""
    box, below = heading.box, _below(heading, headings)
    sides = [rule.mid_x for rule in ruling.down if rule.y0 < box.mid_y < rule.y1]
    left = max((x for x in sides if x < box.mid_x), default=float("-inf"))
    right = min((x for x in sides if x > box.mid_x), default=float("inf"))
    rivals = _rivals(heading, headings)
    inner = any(extents[0].x1 < x < extents[-1].x0 for x in sides)
    if (inner or (sides and not rivals)) and not any(left < rival.box.mid_x < right for rival in rivals):
        unheaded_stub = below and box.x0 > extents[0].x1 and not any(0 in other.columns for other in below)
        return _columns_within(max(left, extents[0].x1) if unheaded_stub else left, right, extents)
    floor = min(
        (lower.box.mid_y for lower in below if not lower.box.overlap_x(box) < -8 * ruling.em), default=box.y1
    )
    for rule in ruling.between(
        box.y1 - ruling.em / 2, max((lower.box.mid_y for lower in below), default=floor)
    ):
        if not rule.x0 - 1 <= box.mid_x <= rule.x1:
            continue
        if any(lower.box.mid_y < rule.mid_y and lower.box.overlap_x(box) > 0 for lower in below):
            return None
        span = _columns_within(rule.x0, rule.x1, extents)
        sharing = [
            other
            for other in headings
            if (
                other is not heading
                and rule.x0 < other.box.mid_x < rule.x1
                and box.y0 < other.box.mid_y < rule.mid_y
            )
            or (other in rivals and rule.x0 < other.box.mid_x < rule.x1)
        ]
        if span and not sharing and (span[0] > 0 or span[-1] < len(extents) - 1):
            return span
        if span:
            room = _room(heading, headings, extents)
            room = range(max(room[0], span[0]), min(room[-1], span[-1]) + 1)
            return _aligned_span(heading, headings, extents, room or heading.columns, ruling.em)
    return None


def _columns_within(left: float, right: float, extents: Sequence[Box]) -> range | None:
    inside = [column for column, extent in enumerate(extents) if left <= extent.mid_x <= right]
    return range(inside[0], inside[-1] + 1) if inside else None


def _aligned_span(
    heading: _Heading, headings: Sequence[_Heading], extents: Sequence[Box], room: range, em: float
) -> range:
    """The columns of `room` that the heading is flush left with, or else centred over."""
    box, own = heading.box, heading.columns
    if len(room) <= 1:
        return room
    below = _below(heading, headings)
    leaves = [next((h for h in below if column in h.columns), None) for column in range(len(extents))]
    under = leaves[own[0]]
    flush = under and abs(box.x0 - under.box.x0) <= _ALIGNED * em and abs(box.x0 - extents[own[0]].x0) <= em
    spans = [range(a, b + 1) for a in room for b in room if a <= own[0] + 1 and b >= own[-1] - 1 and a <= b]

    def off_centre(span: range) -> float:
        return abs((extents[span[0]].x0 + extents[span[-1]].x1) / 2 - box.mid_x) / em

    # A heading as wide as the name under it may be flush with it by chance.
    around = range(own[0] - 1, own[-1] + 2)
    if under and abs(box.x1 - under.box.x1) <= em / 2 and around[0] and around in spans:
        flush = flush and off_centre(around) > _ALIGNED
    if flush and not (len(own) > 1 and off_centre(own) <= _ALIGNED and room[0] < own[0]):
        if own[0] == 0 and len(own) == 1:
            return own
        stop = next(
            (
                c
                for c in room
                if c > own[-1]
                and (leaf := leaves[c])
                and under
                and leaf is not under
                and leaf.text == under.text
            ),
            None,
        )
        return range(own[0], room[-1] + 1 if stop is None else stop)
    centres = [
        rival.box.mid_x for rival in _rivals(heading, headings) if len(_room(rival, headings, extents)) > 1
    ]

    def cost(span: range) -> float:
        """Off-centre spans cost; so do repeated names under one heading, and columns nearer to a rival."""
        named = {leaf for column in span if (leaf := leaves[column])}
        names = [leaf.text for leaf in named]
        severed = sum(leaf.columns[0] < span[0] or leaf.columns[-1] > span[-1] for leaf in named)
        mids = [extents[column].mid_x for column in span]
        poached = sum(any(abs(x - mid) < 0.6 * abs(box.mid_x - mid) for x in centres) for mid in mids)
        repeats = len(names) - len(set(names))
        return off_centre(span) + 2 * (poached + repeats + severed + 2 * (span[0] == 0)) - 0.7 * len(span)

    centred = [span for span in spans if off_centre(span) <= _MAX_OFF_CENTRE + len(span) / 2]
    return min(centred, key=cost, default=own)
