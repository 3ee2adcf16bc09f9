"""Do the intervals cover, and are equal runs left alone? python -m benchmarks.intervals"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from harness.metrics.statistics import ALPHA, difference_interval, holm, interval, paired_p, ratio


class Rates(NamedTuple):
    score_coverage: float
    difference_coverage: float
    false_findings: float
    """The share of sweeps of equal runs in which any pair is called different."""


def sweep(rng, documents, runs):
    """Equal runs on one corpus: 1 to 8 tables a paper, hard and easy papers, and some tables lost."""
    owner = np.repeat(np.arange(documents), rng.integers(1, 9, documents))
    ease = rng.beta(6, 1.2, documents)[owner]
    results = []
    for _ in range(runs):
        luck = rng.normal(0, 0.03, documents)[owner] + rng.normal(0, 0.05, len(owner))
        scores = np.clip(ease + luck, 0, 1) * (rng.random(len(owner)) > 0.05)
        results.append(np.stack([np.bincount(owner, scores), np.bincount(owner)], axis=1))
    return results


def simulate(documents, trials, runs):
    rng = np.random.default_rng(0)
    truth = ratio(sweep(rng, 200_000, 1)[0])
    outcomes = []
    for seed in range(trials):
        results = sweep(rng, documents, runs)
        low, high = interval(results[0], seed)
        below, above = difference_interval(results[0], results[1], seed)
        p_values = holm([paired_p(a, b, seed) for a, b in combinations(results, 2)])
        outcomes.append((low <= truth <= high, below <= 0 <= above, min(p_values) <= ALPHA))
    return Rates(*np.mean(outcomes, axis=0))


if __name__ == "__main__":
    print("| Documents | Runs | Scores covered | Differences covered | Any false finding |")
    print("|---|---|---|---|---|")
    for documents, runs in ((6, 2), (10, 2), (20, 4), (57, 4)):
        print(
            f"| {documents} | {runs} | "
            + " | ".join(f"{r:.1%}" for r in simulate(documents, 1000, runs))
            + " |"
        )
