"""A page's text, parsed once for all the frames that the page is turned to."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from harness.core.text import Word
from harness.pdf.fragments import Direction, GlyphKey, Span, read_spans
from harness.pdf.glyphs import Sighting, doubtful_glyphs
from harness.pdf.words import spans_to_words


@dataclass(frozen=True)
class UprightText:
    words: list[Word]
    doubtful: list[Sighting]
    hidden: bool


class TextLayer:
    """Raw characters take megabytes a page, so they are let go once they have become words."""

    def __init__(self, native: Any) -> None:
        self._native = native
        self._read: dict[Direction, UprightText] = {}

    @cached_property
    def _unread(self) -> dict[Direction, list[Span]]:
        by_direction: dict[Direction, list[Span]] = {}
        for span in read_spans(self._native):
            by_direction.setdefault(span.direction, []).append(span)
        return by_direction

    def upright(self, matrix: Any) -> UprightText:
        """The text that `matrix`, which turns by right angles, sets upright."""
        direction = _direction(matrix)
        if direction not in self._read:
            spans = self._unread.pop(direction, [])
            words, doubtful = spans_to_words(spans, matrix, {}), list(doubtful_glyphs(spans, matrix))
            self._read[direction] = UprightText(words, doubtful, any(span.hidden for span in spans))
        return self._read[direction]

    def corrected_words(self, matrix: Any, shown: dict[GlyphKey, str]) -> list[Word]:
        """The same words, with what `shown` says that some glyphs really print."""
        spans = [span for span in read_spans(self._native) if span.direction == _direction(matrix)]
        return spans_to_words(spans, matrix, shown)


def _direction(matrix: Any) -> Direction:
    return round(matrix.a), round(matrix.c)
