"""A page with no usable block becomes one paragraph of its raw text, so that no page is silently lost."""

from dataclasses import replace

from harness.core.geometry import Box
from harness.core.task import Store
from harness.layout.blocks import WHOLE_PAGE, Block, LayoutPage, legal_box, to_unit
from harness.layout.order import reading_order
from harness.layout.pictures import capped_dpi
from harness.layout.visible import Mark, visible_text
from harness.ocr import read_image
from harness.pdf.lines import Line, lines_to_rows, words_to_lines
from harness.pdf.page import Page

_OCR_DPI = 200


def _ocr_lines(page: Page, store: Store, subject: str) -> list[Mark]:
    dpi = capped_dpi(page.box, _OCR_DPI)
    words = read_image(page.render(page.box, dpi), dpi, store, subject).words
    in_rows = [part.words[0] for row in lines_to_rows(Line.of([word]) for word in words) for part in row]
    return [Mark(to_unit(line.box, page.box), len(line.text), line.text) for line in words_to_lines(in_rows)]


def with_fallback(read: LayoutPage, page: Page, store: Store, subject: str) -> LayoutPage:
    """A blank page stays without blocks."""
    if read.blocks or not (marks := visible_text(page)):
        return read
    lines = marks if marks[0].text else _ocr_lines(page, store, subject)
    text = "\n".join(line.text for line in reading_order(lines, lambda line: line.box))
    box = Box.around(line.box for line in lines) if lines else WHOLE_PAGE
    block = Block(type="paragraph", bbox=legal_box("paragraph", box), text=text)
    return replace(read, blocks=(block,), fallback=True)
