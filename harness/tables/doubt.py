"""How likely a text-layer reading is to have a wrong cell, from checks that cost nothing."""

from math import exp, log1p

from harness.tables.grid import Reading

WEIGHTS = {
    "prior": -2.0,
    "empty_share": 1.5,
    "unnamed_columns": 1.0,
    "close_calls": 0.8,
    "straddling": 0.6,
    "guessed_spans": 0.6,
    "unsure_words": 1.0,
    "further_pieces": 0.5,
}
"""In log-odds."""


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
    }
