"""Leaving out the running text that a loose crop holds beside and below its table."""

from collections.abc import Sequence
from itertools import pairwise

from harness.core.geometry import Box
from harness.pdf.labels import parse_label
from harness.tables.grid.phrases import Phrase, to_lines
from harness.tables.grid.ruling import Ruling

_MIN_PROSE_WORDS = 6  # on a line
_MIN_PROSE_LINES = 4
_MIN_PROSE_SHARE = 0.4  # of the table's width: one column of two

# In ems.
_MAX_CAPTION_DEPTH = 10  # from the label down to the first rule
_MIN_BREAK = 2.1  # between baselines, where the table and its notes have ended


def isolate(phrases: Sequence[Phrase], ruling: Ruling) -> list[Phrase]:
    """The phrases of the table that opens the crop. All of them, unless a label and a rule show where it is."""
    label = next(
        (
            p
            for p in phrases
            if p.line <= 1 and (found := parse_label(p.text)) and found.caption_type == "table"
        ),
        None,
    )
    if not label:
        return list(phrases)
    near = ruling.between(label.box.y0, label.box.y1 + _MAX_CAPTION_DEPTH * ruling.em)
    under = [rule for rule in near if rule.overlap_x(label.box) > 0]
    if not under:
        return list(phrases)
    column = Box.around([label.box, *under])
    own = list(phrases)
    for side in ([p for p in phrases if p.box.x1 < column.x0], [p for p in phrases if p.box.x0 > column.x1]):
        prose = sum(len(phrase.words) >= _MIN_PROSE_WORDS for phrase in side)
        if prose >= _MIN_PROSE_LINES and not any(
            rule.overlap_x(Box.around(p.box for p in side)) > 0 and rule.overlap_x(column) > 0
            for rule in ruling.across
        ):
            own = [phrase for phrase in own if phrase not in side]
    foot = _foot(own, column, ruling)
    return [phrase for phrase in own if phrase.baseline <= foot]


def _foot(phrases: Sequence[Phrase], column: Box, ruling: Ruling) -> float:
    """The last baseline before a break that is followed by a paragraph, with a closing rule somewhere above."""
    lines = to_lines(phrases)
    prose = [
        all(len(p.words) >= _MIN_PROSE_WORDS and p.box.width >= _MIN_PROSE_SHARE * column.width for p in line)
        for line in lines
    ]
    bars = [
        rule.mid_y for rule in ruling.across if rule.overlap_x(column) >= 2 * _MIN_PROSE_SHARE * column.width
    ]
    for index, (above, line) in enumerate(pairwise(lines), 1):
        foot, top = above[0].baseline, line[0].baseline
        ahead = lines[index : index + _MIN_PROSE_LINES + 2]
        is_break = top - foot >= _MIN_BREAK * ruling.em and sum(y < top for y in bars) > 1
        unruled = not any(top < y < ahead[-1][0].baseline for y in bars)
        if (
            is_break
            and unruled
            and sum(prose[index : index + len(ahead)]) >= _MIN_PROSE_LINES
            and not _is_note(line[0], above[0], bars)
        ):
            return foot + ruling.em / 2
    return float("inf")


def _is_note(opening: Phrase, above: Phrase, bars: Sequence[float]) -> bool:
    """Whether the paragraph hangs from the table's last rule, in type no larger than the table's."""
    hangs = any(0 < opening.baseline - y < _MIN_BREAK * opening.size for y in bars)
    return hangs and opening.size <= above.size
