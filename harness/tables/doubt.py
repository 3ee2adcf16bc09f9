"""How likely a text-layer reading is to have a wrong cell, from checks that cost nothing."""

from collections.abc import Sequence
from math import exp, log1p

from harness.tables.grid import Reading
from harness.tables.grid.text import is_value

WEIGHTS = {
    "prior": -2.4,
    "empty_share": 0.7,
    "unnamed_columns": 0.7,
    "close_calls": 1.3,
    "straddling": 0.3,
    "guessed_spans": 0.6,
    "unsure_words": 0.5,
    "further_pieces": 0.9,
    "lone_cells": 1.2,
    "wordy_cells": 0.2,
    "tiers": 0.5,
    "odd_cells": 0.3,
}
"""In log-odds."""

_MAX_PLAIN_WORDS = 8  # in a cell that is unlikely to wrap
_MIN_FIGURES_SHARE = 0.7  # of the filled cells in a column of figures


def doubt(reading: Reading) -> float:
    """From 0 to 1. A reading with no rows or only one column is doubted outright."""
    if not reading.rows or len(reading.headers) < 2:
        return 1.0
    return 1 / (1 + exp(-sum(WEIGHTS[name] * value for name, value in signs(reading).items())))


def signs(reading: Reading) -> dict[str, float]:
    cells, strain = [cell for row in reading.rows for cell in row], reading.strain
    return {
        "prior": 1,
        "empty_share": cells.count("") / len(cells),
        "unnamed_columns": "" in reading.headers[1:],
        "close_calls": log1p(strain.close_calls),
        "straddling": log1p(strain.straddling),
        "guessed_spans": log1p(strain.guessed_spans),
        "unsure_words": log1p(len(reading.unsure)),
        "further_pieces": strain.pieces > 1,
        "lone_cells": log1p(sum(not row[0] and sum(map(bool, row)) == 1 for row in reading.rows)),
        "wordy_cells": log1p(sum(len(cell.split()) > _MAX_PLAIN_WORDS for cell in cells)),
        "tiers": max(name.count(" / ") for name in reading.headers),
        "odd_cells": log1p(sum(map(_words_among_figures, zip(*reading.rows, strict=True)))),
    }


def _words_among_figures(column: Sequence[str]) -> int:
    values = [is_value(cell) for cell in column if cell]
    return values.count(False) if sum(values) >= _MIN_FIGURES_SHARE * len(values) else 0
