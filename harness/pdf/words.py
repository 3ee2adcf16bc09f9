"""The text layer as words."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from harness.core.geometry import Box
from harness.core.text import Word
from harness.pdf.characters import UNKNOWN
from harness.pdf.fragments import Fragment, GlyphKey, Span, spans_to_fragments

# In ems.
_ASCENT, _DESCENT = 0.78, 0.22
_MAX_KERN = 0.13  # a wider gap is a space, whether or not the PDF has one there
_MAX_OVERLAP = 0.7  # as of a subscript that is set under a superscript
_MAX_SHIFT = 0.65  # between the baselines of the parts of one word
_MIN_RAISE, _MIN_DROP = 0.15, 0.07
_MAX_OVERPRINT_SHIFT = 0.1

_MAX_SCRIPT_SIZE = 0.9
"""Of a script, over that of the text it belongs to."""
_RAISED_BY_SHAPE = re.compile(r"[°′″'’®™]+")


def spans_to_words(spans: Sequence[Span], matrix: Any, shown: Mapping[GlyphKey, str]) -> list[Word]:
    """The words of spans that are upright under `matrix`, in the order that they were drawn."""
    *_, x, y = matrix
    return [_word(run, x, y) for run in _unspaced_runs(spans_to_fragments(spans, shown))]


def _unspaced_runs(fragments: Iterable[Fragment]) -> Iterator[list[Fragment]]:
    run: list[Fragment] = []
    for fragment in fragments:
        if run and _overprints(run[-1], fragment):
            continue
        if run and not _touches(run[-1], fragment):
            yield run
            run = []
        run.append(fragment)
    if run:
        yield run


def _overprints(last: Fragment, fragment: Fragment) -> bool:
    """Some writers make bold type by printing the same text twice."""
    if last.text != fragment.text:
        return False
    shift = max(abs(last.x0 - fragment.x0), abs(last.baseline - fragment.baseline))
    return shift < _MAX_OVERPRINT_SHIFT * last.span.size


def _touches(last: Fragment, fragment: Fragment) -> bool:
    gap, em = fragment.x0 - last.x1, max(last.span.size, fragment.span.size)
    if gap > _MAX_KERN * em or gap < -_MAX_OVERLAP * em:
        return False
    if fragment.spaced and last.span is fragment.span:
        return False
    if fragment.spaced and gap > _MAX_KERN / 2 * em:
        return False
    return abs(fragment.baseline - last.baseline) <= _MAX_SHIFT * em


def _word(run: Sequence[Fragment], x: float, y: float) -> Word:
    main, text, x0, x1 = run[0], run[0].text, run[0].x0, run[0].x1
    if len(run) > 1:
        main = _main_fragment(run)
        text = "".join(_spelt(run, main))
        x0, x1 = min(part.x0 for part in run), max(part.x1 for part in run)
    span, baseline = main.span, main.baseline + y
    box = Box(x0 + x, baseline - _ASCENT * span.size, x1 + x, baseline + _DESCENT * span.size)
    return Word(text, box, span.size, baseline, span.bold, span.italic, UNKNOWN in text)


def _main_fragment(run: Sequence[Fragment]) -> Fragment:
    """The part that stands on the line. Symbols come from other fonts, at any size and height."""
    largest = max(part.span.size for part in run)
    full = [part for part in run if part.span.size > _MAX_SCRIPT_SIZE * largest]
    return max(full, key=lambda part: sum(map(str.isalnum, part.text)))


def _spelt(run: Sequence[Fragment], main: Fragment) -> Iterator[str]:
    for mark, parts in groupby(run, lambda part: _script_mark(part, main)):
        text = "".join(part.text for part in parts)
        yield f"{mark}{{{text}}}" if mark and not _RAISED_BY_SHAPE.fullmatch(text) else text


def _script_mark(part: Fragment, main: Fragment) -> str:
    if part.span.size > _MAX_SCRIPT_SIZE * main.span.size:
        return ""
    rise = (main.baseline - part.baseline) / main.span.size
    return "^" if rise >= _MIN_RAISE else "_" if rise <= -_MIN_DROP else ""
