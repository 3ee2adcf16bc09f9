"""Reading a located table from the PDF's own words and rules."""

from harness.core.task import Store
from harness.pdf.document import Pdf
from harness.tables.grid import Piece, Reading, read_grid
from harness.tables.located import Located


def read_text_layer(pdf: Pdf, located: Located, store: Store) -> Reading:
    frames = [pdf.upright(region) for region in located.regions]
    return read_grid([Piece(page.words_in(box), page.rules_in(box)) for page, box in frames])
