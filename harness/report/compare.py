"""Runs side by side: which is best, and which differences are real."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path
from typing import Literal

from harness.core.errors import InputError
from harness.core.markup import counted
from harness.core.results import Metric
from harness.metrics.statistics import ALPHA, difference_interval, documents_needed, holm, paired_p
from harness.report.comparable import common_part, differing_settings, with_evidence
from harness.report.report import Report
from harness.report.runs import Run
from harness.report.sections import dollars, figure

_SAME_SCORE = 1e-6


@dataclass(kw_only=True)
class Row:
    name: str
    run: Run
    settings: dict[str, str]
    status: Literal["ok", "partial", "failed"]
    report: Report | None
    """As compared: on the common documents."""
    pareto: bool = False
    identical_to: str | None = None

    @property
    def score(self) -> float | None:
        return self.report.summary[self.report.headline.name] if self.report else None

    @property
    def cost(self) -> float | None:
        """Of reading the corpus once."""
        total = self.report.summary["cost_usd"] if self.report else None
        return None if total is None or not self.report else total / self.report.repeats

    @property
    def label(self) -> str:
        settings = ", ".join(f"{key}={value}" for key, value in self.settings.items())
        return f"run {self.name}" + (f" ({settings})" if settings else "")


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
    verdict: Literal["better", "worse", "not distinguishable", "identical requests", "too few documents"]
    touched: int | None
    """The items for which the reader was given something else. None for readers that are shown no images."""
    better: list[Change]
    worse: list[Change]


@dataclass(kw_only=True)
class Comparison:
    rows: list[Row]
    metric: Metric | None = None
    differences: list[Difference] = field(default_factory=list)
    best: Row | None = None
    cheapest: Row | None = None
    notes: list[str] = field(default_factory=list)
    conclusion: str = "No run can be ranked."
    refusal: str = ""
    """Why the runs are only listed."""


def compare_runs(runs: Sequence[Run], baseline: Path | None = None) -> Comparison:
    names = [run.folder.resolve().name for run in runs]
    names = (
        names if len(set(names)) == len(names) else [f"{index}-{name}" for index, name in enumerate(names)]
    )
    rows = [
        Row(name=name, run=run, settings=settings, status=_status(run), report=run.report)
        for name, run, settings in zip(names, runs, differing_settings(runs), strict=True)
    ]
    comparison = Comparison(rows=rows)
    for row in rows:
        if row.status != "ok":
            cause = row.report.stopped if row.report else row.run.error
            comparison.notes.append(f"Run {row.name} is {row.status} and is not ranked: {cause}")
    ranked = [row for row in rows if row.status == "ok"]
    if not ranked:
        return comparison
    try:
        reports, notes = common_part([row.report for row in ranked if row.report])
    except InputError as error:
        return replace(comparison, refusal=str(error), conclusion=f"Not compared. {error}")
    comparison.notes += notes
    if not all(report.has_truth for report in reports):
        reports = with_evidence(reports)
        comparison.notes.append(
            "There is no truth, so runs are ranked by QA findings and by their agreement with one another. "
            "This is weaker evidence: runs can agree, and a judge can pass them, when all are wrong."
        )
    for row, report in zip(ranked, reports, strict=True):
        row.report = report
        if report.failures:
            comparison.notes.append(
                f"Run {row.name} has {counted(len(report.failures), 'failure')}, which may lower its score."
            )
    if unchecked := reports[0].summary.get("truth_unchecked"):
        comparison.notes.append(
            f"No person has checked the truth of {counted(unchecked, reports[0].task.noun)}."
        )
    comparison.metric = reports[0].headline
    if ranked := [row for row in ranked if row.score is not None]:
        _rank(comparison, ranked, baseline)
    return comparison


def _status(run: Run) -> Literal["ok", "partial", "failed"]:
    return "failed" if run.report is None else "partial" if run.report.partial else "ok"


def _rank(comparison: Comparison, rows: list[Row], baseline: Path | None) -> None:
    reports = {row.name: row.report for row in rows if row.report}
    first = reports[rows[0].name]
    parts = {name: report.parts(first.headline.name, first.firsts) for name, report in reports.items()}
    stands_for: dict[str, str] = {}
    for index, row in enumerate(rows):
        twin = next((r.name for r in rows[:index] if _touched(reports[r.name], reports[row.name]) == 0), None)
        row.identical_to = twin
        stands_for[row.name] = (
            stands_for[twin] if twin and (parts[twin] == parts[row.name]).all() else row.name
        )
        row.pareto = _on_front(row, rows)
        if twin:
            comparison.notes.append(
                f"Runs {twin} and {row.name} made identical requests, so no {first.task.noun} was touched."
            )
    # Every pair counts, since the best run is picked only after the scores are seen.
    pairs = list(combinations(dict.fromkeys(stands_for.values()), 2))
    corrected = holm([paired_p(parts[a], parts[b], first.seed) for a, b in pairs])
    p_values = dict(zip(map(frozenset, pairs), corrected, strict=True))
    documents, needed = (
        int((sum(parts.values(), start=parts[rows[0].name] * 0)[:, 1] > 0).sum()),
        documents_needed(len(pairs)),
    )
    too_few = bool(pairs) and documents < needed

    def differ(row: Row, other: Row) -> Difference:
        report, reference = reports[row.name], reports[other.name]
        gap = (row.score or 0) - (other.score or 0)
        p_value = p_values.get(frozenset((stands_for[row.name], stands_for[other.name])), 1.0)
        touched = _touched(report, reference)
        better, worse = item_changes(reference, report)
        return Difference(
            run=row.name,
            against=other.name,
            metric=first.headline.name,
            difference=round(gap, 6),
            interval=difference_interval(
                parts[row.name], parts[other.name], first.seed, ALPHA / max(len(pairs), 1)
            ),
            p_value=round(p_value, 6),
            verdict="identical requests"
            if touched == 0
            else "too few documents"
            if too_few
            else "not distinguishable"
            if p_value > ALPHA
            else ("better" if gap > 0 else "worse"),
            touched=touched,
            better=better,
            worse=worse,
        )

    best = comparison.best = max(rows, key=lambda row: (row.score or 0, -_price(row)))
    reference = _baseline_row(rows, baseline) if baseline else best
    comparison.differences = [differ(row, reference) for row in rows if row is not reference]
    tied = [row for row in rows if row is best or differ(row, best).verdict != "worse"]
    comparison.cheapest = min(tied, key=lambda row: (_price(row), -(row.score or 0), row is not best))
    comparison.conclusion = _conclusion(comparison, first.headline, tied, len(rows))
    if len(rows) > 1 and len({row.score for row in rows}) == 1:
        comparison.conclusion = (
            f"No run is best: each has {first.headline.label} {figure(first.headline, best.score)}. "
            f"The cheapest is {best.label}, for {dollars(best.cost)}."
        )
    elif too_few:
        comparison.cheapest = None
        comparison.conclusion = (
            f"The best run is {best.label}, at {first.headline.label} {figure(first.headline, best.score)}, "
            "but there are too few documents to tell it from the others."
        )
    if too_few:
        comparison.notes.append(
            f"There are too few documents to test differences: {documents}, where {needed} are needed."
        )


def _baseline_row(rows: Sequence[Row], baseline: Path) -> Row:
    folder = (baseline if baseline.is_dir() else baseline.parent).resolve()
    for row in rows:
        if row.run.folder.resolve() == folder:
            return row
    raise InputError(f"The baseline {baseline} is not one of the runs that can be ranked.")


def _price(row: Row) -> float:
    return float("inf") if row.cost is None else row.cost


def _on_front(row: Row, rows: Sequence[Row]) -> bool:
    own = (row.score or 0, -_price(row))
    points = [(other.score or 0, -_price(other)) for other in rows]
    return row.cost is not None and not any(p != own and p[0] >= own[0] and p[1] >= own[1] for p in points)


def _touched(a: Report, b: Report) -> int | None:
    first, second = (
        {name: item.inputs for name, item in r.first_items.items() if item.inputs} for r in (a, b)
    )
    if not first and not second:
        return None
    return sum(first.get(name) != second.get(name) for name in first.keys() | second.keys())


def item_changes(before: Report, after: Report) -> tuple[list[Change], list[Change]]:
    """The items that got better, and worse, the largest change first. An item in one run only is an extra."""
    old, new = (report.item_scores(report.headline.name) for report in (before, after))
    moves = [(new.get(name, 1.0) - old.get(name, 1.0), name) for name in old | new]
    changes = [
        (move, Change(id=name, before=old.get(name), after=new.get(name)))
        for move, name in sorted(moves, key=lambda pair: -abs(pair[0]))
    ]
    return [c for move, c in changes if move > _SAME_SCORE], [c for move, c in changes if move < -_SAME_SCORE]


def _conclusion(comparison: Comparison, metric: Metric, tied: Sequence[Row], ranked: int) -> str:
    best, cheapest = comparison.best, comparison.cheapest
    assert best and cheapest
    score = f"{metric.label} {figure(metric, best.score)}"
    opening = f"The best run is {best.label}, at {score} for {dollars(best.cost)}"
    if ranked == 1:
        return f"{opening}; it is the only one that can be ranked."
    if len(tied) == 1:
        return f"{opening}. Every other run is measurably worse, so it is also the cheapest that is as good."
    if cheapest is best:
        others = ", ".join(row.name for row in tied if row is not best)
        known = "is not known to be cheaper" if any(row.cost is None for row in tied) else "is no cheaper"
        return (
            f"{opening}. It is also the cheapest choice: what cannot be told from it (run {others}) {known}."
        )
    return (
        f"{opening}. The cheapest run that cannot be told from it is {cheapest.label}, "
        f"at {figure(metric, cheapest.score)} for {dollars(cheapest.cost)}."
    )
