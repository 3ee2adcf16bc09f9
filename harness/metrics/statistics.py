"""Intervals and paired tests for a ratio of sums. Documents are the unit, since their tables are alike."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

Parts = NDArray[np.float64]
"""A row for each document: what it earned, and what it could have earned."""

ALPHA = 0.05
MIN_DOCUMENTS = 5
"""With fewer there is no interval."""
_RESAMPLES, _PERMUTATIONS, _CHUNK = 4000, 40_000, 1000
_TIE = 1e-12
_MIN_ERROR_SHARE = 1 / 3
"""The least standard error of a resample, against the sample's. One that misses the only bad document has
almost none, and would stretch the interval without bound."""


def ratio(parts: Parts) -> float | None:
    earned, possible = parts.sum(axis=0)
    return float(earned / possible) if possible else None


def interval(parts: Parts, seed: int) -> tuple[float, float] | None:
    """95% for a score from 0 to 1."""
    bounds = difference_interval(parts, np.tile([0.0, 1.0], (len(parts), 1)) * parts, seed)
    if bounds in ((0.0, 0.0), (1.0, 1.0)):
        # All right, or all wrong: the share of other documents that so few could still have missed.
        unseen = 1 - ALPHA ** (1 / int((parts[:, 1] > 0).sum()))
        return (1 - unseen, 1.0) if bounds == (1.0, 1.0) else (0.0, unseen)
    return bounds and (max(bounds[0], 0.0), bounds[1])


def difference_interval(a: Parts, b: Parts, seed: int, alpha: float = ALPHA) -> tuple[float, float] | None:
    """For a's score less b's: a symmetric studentised bootstrap, which suits few, skewed documents."""
    kept = (a[:, 1] > 0) | (b[:, 1] > 0)
    a, b, count = a[kept], b[kept], int(kept.sum())
    if count < MIN_DOCUMENTS or ratio(a) is None or ratio(b) is None:
        return None
    (estimate,), (error,) = _difference(a, b, np.ones((1, count)))
    if error < _TIE:
        return float(estimate), float(estimate)
    rng = np.random.default_rng(seed)
    distances = []
    for size in _chunks(_RESAMPLES):
        values, errors = _difference(
            a, b, rng.multinomial(count, np.full(count, 1 / count), size).astype(float)
        )
        distances.append(np.abs(values - estimate) / np.maximum(errors, error * _MIN_ERROR_SHARE))
    reach = float(np.nanquantile(np.concatenate(distances), 1 - alpha)) * error
    return max(float(estimate - reach), -1.0), min(float(estimate + reach), 1.0)


def paired_p(a: Parts, b: Parts, seed: int) -> float:
    """How often swapping the two runs' results, document by document, gives a difference as large."""
    differs = (a != b).any(axis=1)
    count = int(differs.sum())
    if not count or ratio(a) is None or ratio(b) is None:
        return 1.0
    total_a, total_b, swap = a.sum(axis=0), b.sum(axis=0), (b - a)[differs]

    def gaps(swapped: NDArray[np.int64]) -> NDArray[np.float64]:
        first, second = total_a + swapped @ swap, total_b - swapped @ swap
        with np.errstate(invalid="ignore", divide="ignore"):
            apart: Parts = np.abs(first[:, 0] / first[:, 1] - second[:, 0] / second[:, 1])
        return np.where(np.isnan(apart), np.inf, apart)

    seen = gaps(np.zeros((1, count), np.int64))[0] - _TIE
    if 2**count <= _PERMUTATIONS:
        return float((gaps(np.arange(2**count)[:, None] >> np.arange(count) & 1) >= seen).mean())
    rng = np.random.default_rng(seed)
    larger = sum(
        int((gaps(rng.integers(0, 2, (size, count))) >= seen).sum()) for size in _chunks(_PERMUTATIONS)
    )
    return (larger + 1) / (_PERMUTATIONS + 1)


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected so that the chance of any false finding among them stays within the level."""
    corrected, highest = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(np.argsort(p_values, kind="stable")):
        corrected[index] = highest = min(1.0, max(highest, p_values[index] * (len(p_values) - rank)))
    return corrected


def documents_needed(comparisons: int) -> int:
    """The fewest documents on which a difference could be found, even if it showed in every one."""
    return next(count for count in range(2, 64) if 2 / 2**count * max(comparisons, 1) <= ALPHA)


def _difference(a: Parts, b: Parts, weights: Parts) -> tuple[Parts, Parts]:
    """The difference and its standard error, for each row of weights on the documents."""

    def score(parts: Parts) -> tuple[Parts, Parts]:
        earned, possible = (weights @ parts).T
        with np.errstate(invalid="ignore", divide="ignore"):
            value = earned / possible
            return value, (parts[:, 0] - value[:, None] * parts[:, 1]) / possible[:, None]

    (first, influence_a), (second, influence_b) = score(a), score(b)
    return first - second, np.sqrt((weights * (influence_a - influence_b) ** 2).sum(axis=1))


def _chunks(total: int) -> Iterator[int]:
    return (min(_CHUNK, total - start) for start in range(0, total, _CHUNK))
