"""`qa=local`: a second reading by OCR, held against the extraction cell by cell."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

from harness.core.model_settings import ImageLimits
from harness.core.table import Grid, Table
from harness.core.task import Store
from harness.metrics.diff import GridDiff, diff_grids
from harness.metrics.normalise import normalise
from harness.tables.crops import Crop
from harness.tables.local import read_pixels

UNREADABLE = "UNREADABLE"

_SAME_IN_PRINT = str.maketrans("IlOoCKSVWXZ×;·", "1100cksvwxzx,.", "^_ ")
"""Characters that OCR cannot tell apart. No two digits are among them."""
_ACCENTS = re.compile("[\u0300-\u036f]")
_QUOTED_LENGTH = 60


def judge_locally(table: Table, crops: Sequence[Crop], limits: ImageLimits, store: Store) -> dict[str, Any]:
    """The QA result for one table, from the images of its pieces."""
    reading = read_pixels(crops, limits, store, table.table_id)
    visual = [list(row) for row in ([reading.headers, *reading.rows] if reading.headers else [])]
    extracted = table.grid
    diff = diff_grids(visual, extracted)
    header_rows = 1 if table.headers else 0
    errors = []
    for visual_row, visual_col, row, col in diff.cells:
        seen, written = _cell(visual, visual_row, visual_col), _cell(extracted, row, col)
        if _as_printed(seen) != _as_printed(written):
            unsure = any(word in seen.split() for word in reading.unsure)
            errors.append(
                {
                    "row": row - header_rows,
                    "col": col,
                    "visual": UNREADABLE if unsure else seen,
                    "extracted": written,
                }
            )
    structural = list(_structural_errors(diff, visual, extracted, header_rows))
    return {
        "table_id": table.table_id,
        "matches": not errors and not structural,
        "visual_rows": len(visual) - min(header_rows, len(visual)),
        "visual_cols": len(reading.headers),
        "extraction_rows": len(table.rows),
        "extraction_cols": max(map(len, extracted), default=0),
        "structural_errors": structural,
        "errors": errors,
    }


def _cell(grid: Grid, row: int, col: int) -> str:
    return grid[row][col] if col < len(grid[row]) else ""


def _as_printed(text: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFD", normalise(text.replace(" / ", " ")))).translate(
        _SAME_IN_PRINT
    )


def _structural_errors(diff: GridDiff, visual: Grid, extracted: Grid, header_rows: int) -> Iterator[str]:
    if not visual:
        yield from ["No table can be read in the image"] if extracted else []
        return
    for row in diff.missing_rows:
        yield f"Missing row: the image's row {row - header_rows} ({_quote(visual[row])}) is not in the extraction"
    for row in diff.extra_rows:
        yield f"Extra row: row {row - header_rows} ({_quote(extracted[row])}) is not in the image"
    for col in diff.missing_cols:
        yield f"Missing column: the image's column {col} ({_quote(_column(visual, col))}) is not in the extraction"
    for col in diff.extra_cols:
        yield f"Extra column: column {col} ({_quote(_column(extracted, col))}) is not in the image"


def _column(grid: Grid, col: int) -> list[str]:
    return [_cell(grid, row, col) for row in range(len(grid))]


def _quote(cells: Sequence[str]) -> str:
    text = " | ".join(" ".join(cell.split()) for cell in cells if cell)
    return text if len(text) <= _QUOTED_LENGTH else f"{text[:_QUOTED_LENGTH]}…"
