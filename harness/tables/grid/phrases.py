"""Words to phrases: runs of words on one line with no more than a space between them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from statistics import median

from harness.core.geometry import Box
from harness.core.text import Word
from harness.tables.grid.ruling import Ruling
from harness.tables.grid.text import is_value

# In ems.
_MAX_SHIFT = 0.3  # between baselines on one line
_MAX_SPACE = 0.55
_MAX_TYPEWRITER_SPACE = 0.7
_MAX_KERN = 0.08
_MAX_SIGN_GAP = 1.6  # beside a sign that is aligned from row to row
_MAX_SCRIPT_GAP = 0.5
_MIN_RAISE, _MIN_DROP, _MAX_SCRIPT_SHIFT = 0.15, 0.08, 0.65

_MAX_SCRIPT_SIZE = 0.87  # over the size of the text that it belongs to
_MAX_PITCH_SPREAD = 0.02  # of the width per character among typewritten words
_LEADER = re.compile(r"(?:[.·] ?){4,}|…{2,}|[-_=]{5,}")
_BINDS_RIGHT = re.compile(r"[$€£•▪◦●]")


@dataclass(frozen=True, eq=False)
class Phrase:
    words: tuple[Word, ...]
    order: tuple[int, ...]
    """The place of each word in the order of drawing."""
    line: int

    @cached_property
    def box(self) -> Box:
        return Box.around(word.box for word in self.words)

    @cached_property
    def text(self) -> str:
        text = self.words[0].text
        for before, word in pairwise(self.words):
            abuts = word.box.x0 - before.box.x1 <= _MAX_KERN * word.size or word.text[:2] in ("^{", "_{")
            text += word.text if abuts else f" {word.text}"
        return text

    @cached_property
    def baseline(self) -> float:
        return median(word.baseline for word in self.words)

    @cached_property
    def size(self) -> float:
        return median(word.size for word in self.words)

    @cached_property
    def is_value(self) -> bool:
        return is_value(self.text)

    @property
    def bold(self) -> bool:
        return (
            all(word.bold for word in self.words if any(map(str.isalnum, word.text))) and self.words[0].bold
        )

    def part(self, start: int, stop: int | None = None) -> "Phrase":
        return Phrase(self.words[start:stop], self.order[start:stop], self.line)


Line = list[Phrase]


def merge(phrases: Sequence[Phrase]) -> Phrase:
    """Neighbours on one line as one."""
    words = tuple(word for phrase in phrases for word in phrase.words)
    return Phrase(words, tuple(place for phrase in phrases for place in phrase.order), phrases[0].line)


def to_lines(phrases: Iterable[Phrase]) -> list[Line]:
    """From top to bottom, and each from left to right."""
    lines: dict[int, Line] = {}
    for phrase in sorted(phrases, key=lambda phrase: (phrase.line, phrase.box.x0)):
        lines.setdefault(phrase.line, []).append(phrase)
    return list(lines.values())


def words_to_phrases(words: Sequence[Word], ruling: Ruling, em: float) -> list[Phrase]:
    words = _seat_scripts(list(_without_leaders(words)), em)
    space = _MAX_TYPEWRITER_SPACE if _is_typewritten(words) else _MAX_SPACE
    phrases = []
    for number, line in enumerate(_baselines(words, em)):
        runs = [[line[0]]]
        for before, index in pairwise(line):
            if _same_phrase(words[before], words[index], ruling, space):
                runs[-1].append(index)
            else:
                runs.append([index])
        phrases += [Phrase(tuple(words[index] for index in run), tuple(run), number) for run in runs]
    return phrases


def _without_leaders(words: Iterable[Word]) -> Iterator[Word]:
    """Rows of dots lead the eye, and are no part of a cell."""
    for word in words:
        leader = _LEADER.search(word.text)
        if not leader or leader.end() < len(word.text):
            yield word
        elif leader.start():
            # Dots are about half as wide as letters.
            share = leader.start() / (leader.start() + len(leader[0]) / 2)
            box = word.box._replace(x1=word.box.x0 + share * word.box.width)
            yield replace(word, text=word.text[: leader.start()], box=box)


def _seat_scripts(words: list[Word], em: float) -> list[Word]:
    """Write a small word that is raised or lowered beside another as a script on that word's line."""
    for index, word in enumerate(words):
        if word.size > _MAX_SCRIPT_SIZE * em:
            continue
        hosts = [
            other
            for other in words
            if abs(other.baseline - word.baseline) <= _MAX_SCRIPT_SHIFT * other.size
            and word.size <= _MAX_SCRIPT_SIZE * other.size
            and -word.box.overlap_x(other.box) <= _MAX_SCRIPT_GAP * other.size
        ]
        if hosts:
            host = min(hosts, key=lambda other: abs(other.baseline - word.baseline))
            rise = (host.baseline - word.baseline) / host.size
            if rise >= _MIN_RAISE or rise <= -_MIN_DROP:
                text = f"{'^' if rise > 0 else '_'}{{{word.plain}}}"
                box = word.box._replace(y0=host.box.y0, y1=host.box.y1)
                words[index] = replace(word, text=text, box=box, baseline=host.baseline, size=host.size)
    return words


def _is_typewritten(words: Sequence[Word]) -> bool:
    pitches = sorted(w.box.width / len(w.text) / w.size for w in words if w.text.isalpha())
    return (
        len(pitches) > 3 and pitches[-1 - len(pitches) // 8] - pitches[len(pitches) // 8] < _MAX_PITCH_SPREAD
    )


def _baselines(words: Sequence[Word], em: float) -> list[list[int]]:
    lines: list[list[int]] = []
    for index in sorted(range(len(words)), key=lambda index: words[index].baseline):
        if (
            lines
            and words[index].baseline - words[lines[-1][len(lines[-1]) // 2]].baseline <= _MAX_SHIFT * em
        ):
            lines[-1].append(index)
        else:
            lines.append([index])
    return [sorted(line, key=lambda index: words[index].box.x0) for line in lines]


def _same_phrase(left: Word, right: Word, ruling: Ruling, space: float) -> bool:
    gap = (right.box.x0 - left.box.x1) / max(left.size, right.size)
    binds = (
        "±" in (left.text[-1], right.text) or (_BINDS_RIGHT.fullmatch(left.text) and left.text != right.text)
    )
    return gap <= (_MAX_SIGN_GAP if binds else space) and not ruling.parts_across(left.box, right.box)
