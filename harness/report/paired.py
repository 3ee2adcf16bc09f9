"""Paired tests between runs on the same documents."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

from harness.metrics.statistics import ALPHA, difference_interval, documents_needed, holm, paired_p, ratio
from harness.report.report import Report

Verdict = Literal["better", "worse", "not distinguishable", "identical requests", "too few documents"]

_SAME_SCORE = 1e-6


@dataclass(frozen=True, kw_only=True)
class Change:
    id: str
    before: float | None
    after: float | None


@dataclass(frozen=True, kw_only=True)
class Difference:
    run: str
    against: str
    metric: str
    difference: float
    interval: tuple[float, float] | None
    p_value: float
    """Corrected for the number of pairs."""
    verdict: Verdict
    touched: int | None
    """The items for which the reader was given something else. None for readers that are shown no images."""
    better: list[Change]
    worse: list[Change]


class PairedTests:
    """Every pair counts toward the correction, since the best run is picked after the scores are seen."""

    def __init__(self, reports: Mapping[str, Report]) -> None:
        first = next(iter(reports.values()))
        self._reports, self._metric, self._seed = reports, first.headline.name, first.seed
        parts = self._parts = {name: r.parts(self._metric, first.firsts) for name, r in reports.items()}
        self.twins: dict[str, str] = {}
        """For each run, an earlier one that made the same requests, if there is one."""
        self._stands_for: dict[str, str] = {}
        for name, report in reports.items():
            twin = next((other for other in self._stands_for if _touched(reports[other], report) == 0), None)
            self.twins |= {name: twin} if twin else {}
            self._stands_for[name] = twin if twin and (parts[twin] == parts[name]).all() else name
        pairs = list(combinations(dict.fromkeys(self._stands_for.values()), 2))
        corrected = holm([paired_p(parts[a], parts[b], self._seed) for a, b in pairs])
        self._p_values = dict(zip(map(frozenset, pairs), corrected, strict=True))
        self.documents = max(int((each[:, 1] > 0).sum()) for each in parts.values())
        self.needed = documents_needed(len(pairs))
        self.too_few = bool(pairs) and self.documents < self.needed

    def verdict(self, run: str, against: str) -> Verdict:
        if _touched(self._reports[run], self._reports[against]) == 0:
            return "identical requests"
        if self.too_few:
            return "too few documents"
        if self._p_value(run, against) > ALPHA:
            return "not distinguishable"
        return "better" if self._gap(run, against) > 0 else "worse"

    def difference(self, run: str, against: str) -> Difference:
        report, reference = self._reports[run], self._reports[against]
        level = ALPHA / max(len(self._p_values), 1)
        better, worse = _item_changes(reference, report)
        return Difference(
            run=run,
            against=against,
            metric=self._metric,
            difference=round(self._gap(run, against), 6),
            interval=difference_interval(self._parts[run], self._parts[against], self._seed, level),
            p_value=round(self._p_value(run, against), 6),
            verdict=self.verdict(run, against),
            touched=_touched(report, reference),
            better=better,
            worse=worse,
        )

    def _gap(self, run: str, against: str) -> float:
        return (ratio(self._parts[run]) or 0) - (ratio(self._parts[against]) or 0)

    def _p_value(self, run: str, against: str) -> float:
        return self._p_values.get(frozenset((self._stands_for[run], self._stands_for[against])), 1.0)


def _touched(a: Report, b: Report) -> int | None:
    first, second = (
        {name: item.inputs for name, item in r.first_items.items() if item.inputs} for r in (a, b)
    )
    if not first and not second:
        return None
    return sum(first.get(name) != second.get(name) for name in first.keys() | second.keys())


def _item_changes(before: Report, after: Report) -> tuple[list[Change], list[Change]]:
    """The items that got better, and worse, the largest change first. An item in one run only is an extra."""
    old, new = (report.item_scores(report.headline.name) for report in (before, after))
    moves = [(new.get(name, 1.0) - old.get(name, 1.0), name) for name in old | new]
    changes = [
        (move, Change(id=name, before=old.get(name), after=new.get(name)))
        for move, name in sorted(moves, key=lambda pair: -abs(pair[0]))
    ]
    return [c for move, c in changes if move > _SAME_SCORE], [c for move, c in changes if move < -_SAME_SCORE]
