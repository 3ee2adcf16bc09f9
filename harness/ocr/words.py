"""Characters and the ink that they were read from, to words such as a text layer would give."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

import numpy as np

from harness.core.geometry import Box
from harness.core.text import Word
from harness.ocr.ink import CAP_HEIGHT
from harness.ocr.phrases import Phrase, runs
from harness.ocr.recogniser import Character

# In ems.
_ASCENT, _DESCENT = 0.78, 0.22
_SIDE_BEARING = 0.04
_SURE_SPACE = 0.45  # a gap this wide is a space, whatever was read
_MIN_SPACE = 0.14
_MIN_RAISE, _MIN_DROP = 0.22, 0.1  # of a script's foot from the baseline

_DESCENDING = frozenset("gjpqyJQfβγζημξρφχψµ")
_TALL = frozenset("0123456789ABCDEFGHIKLMNOPRSTUVWXYZbdhkl")


@dataclass(frozen=True)
class _Glyph:
    text: str
    box: Box
    confidence: float
    after_space: bool


def characters_to_words(characters: Sequence[Character], phrase: Phrase, em: float) -> list[Word]:
    """`characters` are placed in pixels from the phrase's left; the words, in pixels of the image."""
    glyphs = _place(characters, phrase, em)
    if not glyphs:
        return []
    baseline, size = _metrics(glyphs, phrase.box, em)
    starts = [index for index, glyph in enumerate(glyphs) if glyph.after_space or not index]
    words = []
    for start, stop in pairwise([*starts, len(glyphs)]):
        part = glyphs[start:stop]
        x0, x1 = part[0].box.x0 - _SIDE_BEARING * size, part[-1].box.x1 + _SIDE_BEARING * size
        box = Box(x0, baseline - _ASCENT * size, x1, baseline + _DESCENT * size)
        confidence = min(glyph.confidence for glyph in part)
        words.append(Word(_spell(part, baseline, size), box, size, baseline, confidence=confidence))
    return words


def _place(characters: Sequence[Character], phrase: Phrase, em: float) -> list[_Glyph]:
    printed = [
        (c, bool(i) and characters[i - 1].text == " ") for i, c in enumerate(characters) if c.text.strip()
    ]
    if not printed:
        return []
    inked = phrase.mask.any(axis=0)
    gaps = runs(~inked).tolist()
    cuts = [(0, 0)]
    for (left, _), (right, _) in pairwise(printed):
        between = [gap for gap in gaps if left.x <= (gap[0] + gap[1]) / 2 < right.x]
        middle = min(max(round((left.x + right.x) / 2), cuts[-1][1]), len(inked))
        cuts.append(max(between, key=lambda gap: gap[1] - gap[0], default=(middle, middle)))
    cuts.append((len(inked), len(inked)))
    glyphs = []
    for (character, spaced), ((before, start), (stop, _)) in zip(printed, pairwise(cuts), strict=True):
        rows = np.flatnonzero(phrase.mask[:, start:stop].any(axis=1))
        top, bottom = (int(rows[0]), int(rows[-1]) + 1) if rows.size else (0, len(phrase.mask))
        box = Box(phrase.x + start, phrase.y + top, phrase.x + max(start, stop), phrase.y + bottom)
        spaced = start - before >= (_MIN_SPACE if spaced else _SURE_SPACE) * em
        glyphs.append(_Glyph(character.text, box, character.confidence, spaced))
    return glyphs


def _metrics(glyphs: Sequence[_Glyph], box: Box, em: float) -> tuple[float, float]:
    """The baseline and the em, from the letters whose shape is known."""
    sitting = [g.box for g in glyphs if g.text.isalnum() and g.text not in _DESCENDING]
    if not sitting:
        return box.mid_y + 0.27 * em, em
    tallest = max(box.height for box in sitting)
    baseline = median(box.y1 for box in sitting if box.height >= 0.6 * tallest)
    tall = [g.box.height for g in glyphs if g.text in _TALL]
    return baseline, median(tall) / CAP_HEIGHT if tall else em


def _spell(glyphs: Sequence[_Glyph], baseline: float, size: float) -> str:
    return unicodedata.normalize("NFKC", "".join(glyph.text for glyph in glyphs))
