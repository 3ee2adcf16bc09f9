"""The text layer as fragments: characters of one style with no space between them."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, NamedTuple

import pymupdf

from harness.pdf.characters import SPACING_ACCENTS, UNKNOWN, Char, place_accents, printed

Direction = tuple[int, int]
"""The way that text runs on the unrotated page: (1, 0) is to the right."""

_BOLD_FONT, _ITALIC_FONT = 16, 2
_BOLD_INK, _PAINTED, _CODE_ONLY = 8, 16 | 32, 128
_BOLD_NAME = re.compile(r"bold|black|heavy|demi|[-.](b|bi|bd\w*)(\+\w+)?$|-medi(ital)?$", re.IGNORECASE)
_ITALIC_NAME = re.compile(r"ital|obli|[-.](i|bi|\w*it)(\+\w+)?$", re.IGNORECASE)
_PLAIN = re.compile(r"[ -_a-~]*")
_UNSPACED = re.compile(r"[^ ]+")
_MIN_ALIGNMENT = 0.98
"""The cosine between a line and the nearest axis. Slanted text is a watermark or a chart's label."""
_MIN_INKED_WIDTH = 0.15
"""In ems. A soft hyphen narrower than this is not printed."""
_MAX_VISIBLE_ON_SCAN = 0.2
"""The share of a page's text that may be visible while the rest is taken for a scan's transcript."""


class GlyphKey(NamedTuple):
    """One shape of one font."""

    font: str
    claimed: str
    mapped: bool


@dataclass(slots=True)
class Span:
    """Characters of one style, as PyMuPDF gives them."""

    chars: list[Char]
    text: str
    direction: Direction
    font: str
    size: float
    bold: bool
    italic: bool
    mapped: bool
    """False where the font has no Unicode for them, and `c` holds the font's own code."""
    ends_line: bool
    hidden: bool = False


@dataclass(slots=True)
class Fragment:
    """In the frame in which its own direction runs to the right."""

    text: str
    x0: float
    x1: float
    baseline: float
    span: Span
    spaced: bool
    """Whether the PDF has a space character before it."""


def read_spans(native: Any) -> list[Span]:
    """The page's text in the order that it was drawn, less what is slanted or hidden."""
    visible: list[Span] = []
    everything: list[Span] = []
    flags = (
        pymupdf.TEXT_MEDIABOX_CLIP | pymupdf.TEXT_CID_FOR_UNKNOWN_UNICODE | pymupdf.TEXT_PRESERVE_LIGATURES
    )
    for block in native.get_text("rawdict", flags=flags)["blocks"]:
        for line in block.get("lines", ()):
            dx, dy = line["dir"]
            if max(abs(dx), abs(dy)) < _MIN_ALIGNMENT:
                continue
            for raw in line["spans"]:
                font, ink = raw["font"], raw["char_flags"]
                bold = bool(raw["flags"] & _BOLD_FONT or ink & _BOLD_INK or _BOLD_NAME.search(font))
                italic = bool(raw["flags"] & _ITALIC_FONT or _ITALIC_NAME.search(font))
                direction = (round(dx), round(dy))
                chars, mapped = raw["chars"], not ink & _CODE_ONLY
                text = "".join([char["c"] for char in chars])
                span = Span(
                    chars, text, direction, font, raw["size"], bold, italic, mapped, raw is line["spans"][-1]
                )
                if span.size > 0:
                    everything.append(span)
                    if ink & _PAINTED and raw["alpha"]:
                        visible.append(span)
    is_scan = _length(visible) < _MAX_VISIBLE_ON_SCAN * _length(everything)
    return [replace(span, hidden=True) for span in everything] if is_scan else visible


def _length(spans: list[Span]) -> int:
    return sum(len(span.chars) for span in spans)


def extent(char: Char, direction: Direction) -> tuple[float, float]:
    """Where the character starts and ends along its direction."""
    axis = abs(direction[1])
    low, high = char["bbox"][axis], char["bbox"][axis + 2]
    return (low, high) if direction[axis] > 0 else (-high, -low)


def spans_to_fragments(spans: Sequence[Span], shown: Mapping[GlyphKey, str]) -> Iterator[Fragment]:
    """`shown` holds what a glyph really prints, where that is not what the PDF says."""
    corrected = {key.font for key in shown}
    texts = [span.text for span in spans]
    plain = [
        span.mapped and span.font not in corrected and len(text) == len(span.chars) and _PLAIN.fullmatch(text)
        for span, text in zip(spans, texts, strict=True)
    ]
    spans = [span if is_plain else _cleaned(span, shown) for span, is_plain in zip(spans, plain, strict=True)]
    for index, span in enumerate(spans):
        if not plain[index] and not SPACING_ACCENTS.keys().isdisjoint(texts[index]):
            near = range(max(index - 1, 0), min(index + 2, len(spans)))
            for i in near:
                if plain[i]:
                    spans[i], plain[i] = _cleaned(spans[i], shown), False
            place_accents([char for i in near for char in spans[i].chars], abs(span.direction[1]))
    spaced = False
    for span, text, is_plain in zip(spans, texts, plain, strict=True):
        dx, dy = span.direction
        spaced = spaced or text.startswith(" ")
        for word, first, last in _plain_runs(span, text) if is_plain else _cleaned_runs(span):
            x, y = first["origin"]
            x0, x1 = extent(first, span.direction)[0], extent(last, span.direction)[1]
            yield Fragment(word, x0, max(x0, x1), y * dx - x * dy, span, spaced)
            spaced = True
        spaced = text.endswith(" ")


def _cleaned(span: Span, shown: Mapping[GlyphKey, str]) -> Span:
    """A copy whose characters are those that a reader sees."""
    chars, before = [], ""
    for char in span.chars:
        text = claimed = char["c"]
        if (key := GlyphKey(span.font, claimed, span.mapped)) in shown:
            text = shown[key]
        elif not span.mapped and not char["synthetic"]:
            text = UNKNOWN
        elif claimed == "\xad":
            start, end = extent(char, span.direction)
            # MuPDF may give no width to one that is printed at a line's end.
            inked = end - start > _MIN_INKED_WIDTH * span.size or (span.ends_line and char is span.chars[-1])
            text = "-" if inked and before.isalnum() else ""
        elif len(claimed) == 1:
            text = printed(claimed, span.font)
        chars.append({**char, "c": text})
        before = claimed
    return replace(span, chars=chars)


def _plain_runs(span: Span, text: str) -> Iterator[tuple[str, Char, Char]]:
    for match in _UNSPACED.finditer(text):
        yield match[0], span.chars[match.start()], span.chars[match.end() - 1]


def _cleaned_runs(span: Span) -> Iterator[tuple[str, Char, Char]]:
    for blank, group in groupby((char for char in span.chars if char["c"]), lambda char: char["c"] == " "):
        if not blank:
            run = list(group)
            yield unicodedata.normalize("NFC", "".join([char["c"] for char in run])), run[0], run[-1]
