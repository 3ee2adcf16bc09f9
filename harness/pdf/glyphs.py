"""Finding the glyphs that print something other than the text layer says, such as a minus that reads as 2."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from harness.core.geometry import POINTS_PER_INCH, Box
from harness.pdf.characters import UNKNOWN, printed
from harness.pdf.fragments import GlyphKey, Span, extent
from harness.pdf.pixels import Pixels
from harness.pdf.shapes import (
    ASCENT,
    DESCENT,
    EM_PIXELS,
    INK,
    Shape,
    likeliest_symbol,
    pixels_to_shape,
    unlikeness,
)

Render = Callable[[Box, float], Pixels]

_WORD_OR_NUMBER = re.compile(r"[A-Za-z][a-z]{3}|[A-Z]{4}|\d[.,]\d|\d{3}")
_LAST_BORROWED_CODE = 0x2FF
"""A symbol font without a true map takes the names of Latin characters, which end here."""
_SAMPLES = 3  # of each glyph, since a neighbour may lean into one
_MIN_WIDTH_EMS = 0.1
_MAX_NAMELESS_SYMBOLS = 12  # a font with more nameless glyphs in one box is setting text

# Of `shapes.unlikeness`.
_SURELY_ALIKE = 0.16
_MAX_ALIKE = 0.2
_MAX_ALIKE_OVER_LETTER = 0.11  # letters vary most from face to face, so they are overruled least
_MIN_LEAD = 0.12
"""By which another symbol must fit better than the one that the PDF names."""


def misread_glyphs(spans: Sequence[Span], matrix: Any, box: Box, render: Render) -> dict[GlyphKey, str]:
    """What each misnamed glyph in `box` prints, or UNKNOWN. `spans` are all the upright ones of a page."""
    samples: dict[GlyphKey, list[tuple[Box, float]]] = defaultdict(list)
    for key, place, size in _doubtful_glyphs(spans, matrix):
        if box.holds_centre(place) and len(samples[key]) < _SAMPLES:
            samples[key].append((place, size))
    nameless = Counter(key.font for key in samples if _is_nameless(key))
    shown = {}
    for key, found in samples.items():
        shapes = (_shape(place, size, render) for place, size in found)
        if verdict := _verdict(key, shapes, is_text=nameless[key.font] > _MAX_NAMELESS_SYMBOLS):
            shown[key] = verdict
    return shown


def _doubtful_glyphs(spans: Sequence[Span], matrix: Any) -> Iterator[tuple[GlyphKey, Box, float]]:
    """Those without a name, and those of a font that spells no word or number on the page."""
    *_, x, y = matrix
    spelling = {span.font for span in spans if span.mapped and _WORD_OR_NUMBER.search(span.text)}
    for span in spans:
        trusted = span.mapped and span.font in spelling
        if trusted and span.text.isprintable() and UNKNOWN not in span.text:
            continue
        dx, dy = span.direction
        for char, after in zip_longest(span.chars, span.chars[1:]):
            key = GlyphKey(span.font, char["c"], span.mapped)
            if len(key.claimed) != 1 or char["synthetic"] or (key.mapped and key.claimed.isspace()):
                continue
            borrowed = not trusted and ord(key.claimed) <= _LAST_BORROWED_CODE
            if borrowed or not span.mapped or printed(key.claimed, key.font) == UNKNOWN:
                x0, x1 = extent(char, span.direction)
                baseline = char["origin"][1] * dx - char["origin"][0] * dy + y
                # The second letter of a ligature has no width of its own.
                opens_ligature = (
                    after and after["c"].isalpha() and len(set(extent(after, span.direction))) == 1
                )
                if x1 - x0 >= _MIN_WIDTH_EMS * span.size and not opens_ligature:
                    top, foot = baseline - ASCENT * span.size, baseline + DESCENT * span.size
                    yield key, Box(x0 + x, top, x1 + x, foot), span.size


def _is_nameless(key: GlyphKey) -> bool:
    return not key.mapped or key.claimed < " " or printed(key.claimed, key.font) == UNKNOWN


def _verdict(key: GlyphKey, samples: Iterator[Shape | None], *, is_text: bool) -> str | None:
    """What the glyph prints, or None if the PDF is believed."""
    nameless = _is_nameless(key)
    shapes, as_claimed = [], 1.0
    for shape in filter(None, samples):
        shapes.append(shape)
        as_claimed = min(as_claimed, unlikeness(shape, key.claimed))
        if as_claimed <= _SURELY_ALIKE:
            return key.claimed if nameless else None
    if not shapes:
        return " " if nameless else None
    if is_text:
        return UNKNOWN
    best, symbol = min(map(likeliest_symbol, shapes))
    limit = _MAX_ALIKE_OVER_LETTER if key.claimed.isalpha() and not nameless else _MAX_ALIKE
    if best <= min(limit, as_claimed - _MIN_LEAD):
        return symbol
    return UNKNOWN if nameless else None


def _shape(place: Box, size: float, render: Render) -> Shape | None:
    grey = render(place, EM_PIXELS / size * POINTS_PER_INCH).astype(np.float32)
    if not grey.size:
        return None
    ground = float(np.median(grey))
    contrast = np.abs(grey - ground)
    grey = 255 - contrast * (255 / max(float(contrast.max()), 255 - INK))
    return pixels_to_shape(_without_neighbours(grey.astype(np.uint8)))


def _without_neighbours(grey: Pixels) -> Pixels:
    """Blank the bands of ink that reach in from the lines above and below, and rules that run through."""
    inked = grey <= INK
    rows = inked.any(axis=1)
    edge = np.logical_and.accumulate(rows) | np.logical_and.accumulate(rows[::-1])[::-1]
    heights = ASCENT - np.arange(len(grey)) / EM_PIXELS
    ruled = inked.all(axis=1) & ((heights < 0) | (heights > 0.75))
    return np.where((edge | ruled)[:, None], np.uint8(255), grey)
