"""The layout model on a scan. It works from text, so it is given a copy with the OCR's words laid over it."""

from collections.abc import Iterable

import pymupdf

from harness.core.geometry import POINTS_PER_INCH
from harness.pdf.layout_model import LayoutBox, predict_layout
from harness.pdf.lines import Line
from harness.pdf.page import Page
from harness.pdf.pixels import encode_png

_PICTURE_EDGE = 1200
"""Pixels."""
_INVISIBLE = 3


def predict_scan_layout(page: Page, lines: Iterable[Line]) -> list[LayoutBox]:
    dpi = _PICTURE_EDGE * POINTS_PER_INCH / max(page.box.width, page.box.height)
    with pymupdf.open() as copy:
        native = copy.new_page(width=page.box.width, height=page.box.height)
        native.insert_image(native.rect, stream=encode_png(page.render(page.box, dpi, colour=True)))
        shape = native.new_shape()
        for line in lines:
            text = line.text.encode("latin-1", "replace").decode("latin-1")
            if natural := pymupdf.get_text_length(text, fontsize=line.size):
                start = pymupdf.Point(line.box.x0, line.baseline)
                stretch = (start, pymupdf.Matrix(line.box.width / natural, 1))
                shape.insert_text(start, text, fontsize=line.size, morph=stretch, render_mode=_INVISIBLE)
        shape.commit()
        return predict_layout(Page(native))
