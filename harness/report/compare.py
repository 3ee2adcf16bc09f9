"""Runs side by side: which is best, and which differences are real."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from harness.core.errors import InputError
from harness.core.markup import counted
from harness.core.results import Metric
from harness.report.comparable import common_part, differing_settings, with_evidence
from harness.report.paired import Difference, PairedTests
from harness.report.report import Report
from harness.report.runs import Run
from harness.report.sections import dollars, figure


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
        _rank(comparison, ranked, comparison.metric, baseline)
    return comparison


def _status(run: Run) -> Literal["ok", "partial", "failed"]:
    return "failed" if run.report is None else "partial" if run.report.partial else "ok"


def _rank(comparison: Comparison, rows: list[Row], metric: Metric, baseline: Path | None) -> None:
    tests = PairedTests({row.name: row.report for row in rows if row.report})
    for row in rows:
        row.pareto, row.identical_to = _on_front(row, rows), tests.twins.get(row.name)
        if row.identical_to:
            comparison.notes.append(f"Runs {row.identical_to} and {row.name} made identical requests.")
    best = comparison.best = max(rows, key=lambda row: (row.score or 0, -_price(row)))
    reference = _baseline_row(rows, baseline) if baseline else best
    comparison.differences = [
        tests.difference(row.name, reference.name) for row in rows if row is not reference
    ]
    tied = [row for row in rows if tests.verdict(row.name, best.name) != "worse"]
    cheapest = min(tied, key=lambda row: (_price(row), -(row.score or 0), row is not best))
    score = f"{metric.label} {figure(metric, best.score)}"
    opening = f"The best run is {best.label}, at {score} for {dollars(best.cost)}"
    if tests.too_few:
        comparison.notes.append(
            f"Too few documents to test differences: {tests.documents}, where {tests.needed} are needed."
        )
    else:
        comparison.cheapest = cheapest
    if len(rows) == 1:
        comparison.conclusion = f"{opening}; it is the only one that can be ranked."
    elif len({row.score for row in rows}) == 1:
        comparison.conclusion = f"No run is best: each has {score}. The cheapest is {best.label}."
    elif tests.too_few:
        comparison.conclusion = f"{opening}, but there are too few documents to tell it from the others."
    else:
        comparison.conclusion = f"{opening}. {_cheapest_as_good(best, cheapest, tied, metric)}"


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


def _cheapest_as_good(best: Row, cheapest: Row, tied: Sequence[Row], metric: Metric) -> str:
    if len(tied) == 1:
        return "Every other run is measurably worse, so it is also the cheapest that is as good."
    if cheapest is best:
        others = ", ".join(row.name for row in tied if row is not best)
        known = "is not known to be cheaper" if any(row.cost is None for row in tied) else "is no cheaper"
        return f"It is also the cheapest choice: what cannot be told from it (run {others}) {known}."
    return (
        f"The cheapest run that cannot be told from it is {cheapest.label}, "
        f"at {figure(metric, cheapest.score)} for {dollars(cheapest.cost)}."
    )
