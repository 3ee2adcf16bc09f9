import numpy as np
import pytest

from benchmarks.intervals import simulate
from harness.metrics.statistics import documents_needed, holm, interval, paired_p


def parts(scores):
    return np.array([[score, 1.0] for score in scores])


def test_intervals_cover_and_equal_runs_are_seldom_called_different():
    rates = simulate(documents=15, trials=200, runs=3)
    assert rates.score_coverage >= 0.91
    assert rates.difference_coverage >= 0.91
    assert rates.false_findings <= 0.07


def test_the_paired_test_is_exact_on_few_documents():
    assert paired_p(parts([1] * 6), parts([0.9] * 6), seed=0) == pytest.approx(2 / 64)
    assert paired_p(parts([1, 0.5]), parts([1, 0.5]), seed=0) == 1
    assert (documents_needed(1), documents_needed(66)) == (6, 12)


def test_holms_correction():
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_an_interval_is_seeded_and_claims_no_more_than_its_documents_show():
    scores = parts([0.2, 0.9, 1, 0.7, 0.95, 0.6])
    assert interval(scores, 1) == interval(scores, 1) != interval(scores, 2)
    assert interval(scores[:4], 1) is None
    assert interval(parts([1] * 10), 1) == pytest.approx((0.741, 1), abs=0.001)
