"""An image to its words and rules."""

from dataclasses import replace
from math import ceil
from typing import NamedTuple

import numpy as np

from harness.core.geometry import POINTS_PER_INCH, Box
from harness.core.task import Store
from harness.core.text import Rule, Word
from harness.pdf.pixels import Pixels

_MIN_EM_PIXELS = 16  # smaller text is enlarged first, so that its gaps can be measured
_MAX_DASH_HEIGHT_EMS = 0.25


class Print(NamedTuple):
    words: list[Word]
    rules: list[Rule]

    def moved(self, dx: float, dy: float) -> "Print":
        def move(box: Box) -> Box:
            return Box(box.x0 + dx, box.y0 + dy, box.x1 + dx, box.y1 + dy)

        words = [replace(word, box=move(word.box), baseline=word.baseline + dy) for word in self.words]
        return Print(words, [Rule(move(rule.box)) for rule in self.rules])


def read_image(pixels: Pixels, dpi: float, store: Store, subject: str, *, within: Box | None = None) -> Print:
    """What is printed upright in an image, in points from its top left. `subject` names it in errors.

    With `within`, only lines of text whose centre lies in that box are read.
    """
    import cv2

    from harness.ocr.ink import pixels_to_ink, text_size
    from harness.ocr.phrases import ink_to_phrases
    from harness.ocr.pictures import phrase_to_picture
    from harness.ocr.recogniser import Character, recognise
    from harness.ocr.rules import split_rules
    from harness.ocr.words import characters_to_words

    if not pixels.size:
        return Print([], [])
    cv2.setNumThreads(1)
    grey = np.ascontiguousarray(pixels) if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    em = text_size(grey, dpi)
    ink, rules = split_rules(pixels_to_ink(grey, em), em)
    zoom = ceil(_MIN_EM_PIXELS / em)
    if zoom > 1:
        ink = cv2.resize(ink, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
        em, rules = em * zoom, [_scaled(rule, zoom) for rule in rules]
    point = POINTS_PER_INCH / dpi / zoom
    phrases = [
        p for p in ink_to_phrases(ink, rules, em) if not within or within.holds_centre(_scaled(p.box, point))
    ]
    dashes = [p for p in phrases if p.box.height <= _MAX_DASH_HEIGHT_EMS * em]
    phrases = [p for p in phrases if p.box.height > _MAX_DASH_HEIGHT_EMS * em]
    pictures = [phrase_to_picture(phrase, ink, em) for phrase in phrases]
    readings = recognise([picture.pixels for picture in pictures], store, subject)
    words = []
    for phrase, picture, reading in zip(phrases, pictures, readings, strict=True):
        placed = [c._replace(x=picture.left + c.x * picture.step) for c in reading]
        words += characters_to_words(placed, phrase, em)
    for dash in dashes:
        if dash.box.width > 1.5 * em:
            rules.append(dash.box)
        else:
            words += characters_to_words([Character("–", 0, 1)], dash, em)
    return Print(
        [
            replace(w, box=_scaled(w.box, point), size=w.size * point, baseline=w.baseline * point)
            for w in words
        ],
        [Rule(_scaled(rule, point)) for rule in rules],
    )


def _scaled(box: Box, factor: float) -> Box:
    return Box(*(float(value) * factor for value in box))
