"""Words and rules to a grid of cells, whether they came from the text layer or from OCR."""

from harness.tables.grid.read import read_grid
from harness.tables.grid.reading import Piece, Reading

__all__ = ["Piece", "Reading", "read_grid"]
