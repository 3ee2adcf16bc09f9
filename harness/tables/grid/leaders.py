"""Rows of dots and dashes, which lead the eye or stand for a rule, and are no part of any cell."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from harness.core.geometry import Box
from harness.core.text import Rule, Word

_LEADER = re.compile(r"(?:[.·]{4,}|[.…]*…[.…]+|[-_=]{6,})$")
_DOTS = re.compile(r"[.·…]+")
_MIN_DOTS = 4
_MAX_DOT_GAP = 0.9  # in ems; dots further apart are missing values


def split_leaders(words: Sequence[Word]) -> tuple[list[Word], list[Rule]]:
    """The words without their leaders, and a rule for each leader that has a line to itself."""
    kept: list[Word] = []
    leaders: list[Word] = []
    for word in _join_dots(words):
        leader = _LEADER.search(word.text)
        if not leader:
            kept.append(word)
        elif not leader.start():
            leaders.append(word)
        else:
            # Dots are about half as wide as letters.
            share = leader.start() / (leader.start() + len(leader[0]) / 2)
            box = word.box._replace(x1=word.box.x0 + share * word.box.width)
            kept.append(replace(word, text=word.text[: leader.start()], box=box))
    alone = [w for w in leaders if all(abs(w.baseline - other.baseline) > w.size / 4 for other in kept)]
    return kept, [Rule(Box(word.box.x0, word.baseline, word.box.x1, word.baseline)) for word in alone]


def _join_dots(words: Sequence[Word]) -> Iterator[Word]:
    runs: list[list[Word]] = []
    for word in words:
        if runs and _dots_go_on(runs[-1][-1], word):
            runs[-1].append(word)
        else:
            runs.append([word])
    for run in runs:
        if len(run) < _MIN_DOTS:
            yield from run
        else:
            yield replace(run[0], text="." * len(run), box=Box.around(word.box for word in run))


def _dots_go_on(last: Word, word: Word) -> bool:
    if not (_DOTS.fullmatch(word.text) and _DOTS.fullmatch(last.text)):
        return False
    return last.box.overlap_y(word.box) > 0 and -last.box.overlap_x(word.box) <= _MAX_DOT_GAP * word.size
