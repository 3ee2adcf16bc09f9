"""The CI check: has a run got worse than its baseline?"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from harness.core.errors import InputError
from harness.core.markup import counted, first_of
from harness.core.results import Fault, Item, Metric
from harness.metrics.diff import diff_grids
from harness.metrics.statistics import ALPHA, documents_needed, holm, paired_p
from harness.report.comparable import check_same_measure
from harness.report.report import Report, item_score
from harness.report.run_sections import partial_notice
from harness.report.sections import dollars, figure, share

_ROUNDING = 2e-6


@dataclass(frozen=True, kw_only=True)
class GateRules:
    tolerances: Mapping[str, float] = field(default_factory=dict)
    floors: Mapping[str, float] = field(default_factory=dict)
    max_cost: float | None = None
    noise_aware: bool = False
    allow_known_failures: bool = False

    @property
    def strict(self) -> bool:
        """Whether one item that got worse fails the gate, whatever the totals."""
        return not self.tolerances and not self.noise_aware


@dataclass(frozen=True)
class Check:
    group: str
    name: str
    passed: bool
    message: str
    faults: Sequence[Fault] = ()
    binding: bool = True
    """False for a regression that the rules tolerate, which is still named."""

    @property
    def fails(self) -> bool:
        return self.binding and not self.passed


def run_gate(run: Report, baseline: Report, rules: GateRules) -> list[Check]:
    _check_inputs(run, baseline, rules)
    checks = list(_completeness(run, baseline, rules))
    checks += _limits(run, rules)
    common = {name for name in baseline.firsts if name in run.firsts and run.firsts[name].finished}
    run, baseline = run.restricted(common), baseline.restricted(common)
    return [*checks, *_totals(run, baseline, rules), *_items(run, baseline, rules)]


def _check_inputs(run: Report, baseline: Report, rules: GateRules) -> None:
    check_same_measure([run, baseline])
    names = [metric.name for metric in run.task.metrics]
    for name in (*rules.tolerances, *rules.floors):
        if name not in names:
            raise InputError(f"The run has no metric '{name}'. It has: {', '.join(names)}.")
    if baseline.partial and not run.partial:
        raise InputError("The baseline is a partial run. Use a complete one.")
    changed = [
        name
        for name, old in baseline.firsts.items()
        if (new := run.firsts.get(name)) and new.finished and old.finished and new.file_hash
        if (new.file_hash, new.truth_hash) != (old.file_hash, old.truth_hash) and not new.failures
    ]
    if changed:
        raise InputError(
            f"The file or the truth of {first_of(changed)} differs from the baseline's, so the "
            "scores do not compare. If that is meant, copy this run's report.json over the baseline."
        )


def _completeness(run: Report, baseline: Report, rules: GateRules) -> Iterator[Check]:
    yield Check(
        "run", "complete", not run.partial, partial_notice(run) if run.partial else "The run is complete."
    )
    if lost := [name for name in baseline.firsts if name not in run.firsts]:
        yield Check("run", "documents", False, f"The run lacks {first_of(lost)}.")
    if added := [name for name in run.firsts if name not in baseline.firsts]:
        yield Check(
            "run", "new documents", False, f"Not in the baseline, so not gated: {first_of(added)}.", (), False
        )
    known = {(failure.document, failure.subject, failure.stage) for failure in baseline.failures}
    for failure in run.failures:
        excused = rules.allow_known_failures and (failure.document, failure.subject, failure.stage) in known
        message = f"{failure.stage} failed: {failure.cause}"
        yield Check("failures", failure.subject or failure.document, False, message, (), not excused)


def _limits(run: Report, rules: GateRules) -> Iterator[Check]:
    for name, floor in rules.floors.items():
        value = run.summary[name]
        message = f"{'Unknown' if value is None else value}, against a floor of {floor:g}."
        yield Check("limits", name, value is not None and value >= floor, message)
    if rules.max_cost is not None:
        cost = run.summary["cost_usd"]
        message = f"{dollars(cost)}, against a ceiling of {dollars(rules.max_cost)}."
        yield Check("limits", "cost_usd", cost is not None and cost <= rules.max_cost, message)


def _gated(run: Report, baseline: Report, rules: GateRules) -> list[Metric]:
    """Every main measure against truth; or, given tolerances, the headline and those that they name."""

    def wanted(metric: Metric) -> bool:
        if rules.tolerances:
            return metric.name in rules.tolerances or metric == run.headline
        return metric.needs_truth and metric.main and (metric.kind == "score" or not rules.noise_aware)

    measured = (
        m for m in run.task.metrics if m.better != "neither" and baseline.summary.get(m.name) is not None
    )
    return [
        metric for metric in measured if wanted(metric) and (baseline.has_truth or not metric.needs_truth)
    ]


def _totals(run: Report, baseline: Report, rules: GateRules) -> Iterator[Check]:
    metrics = _gated(run, baseline, rules)
    tested = [metric.name for metric in metrics if rules.noise_aware and metric.kind != "count"]
    scored = int((baseline.parts(baseline.headline.name)[:, 1] > 0).sum())
    if tested and not run.partial and scored < (needed := documents_needed(len(tested))):
        raise InputError(
            f"--noise-aware could never fail on {counted(scored, 'document')} with truth; it needs {needed}. "
            "Use --tolerance."
        )
    raw = [paired_p(run.parts(name, baseline.firsts), baseline.parts(name), baseline.seed) for name in tested]
    p_values = dict(zip(tested, holm(raw), strict=True))
    for metric in metrics:
        before, after = baseline.summary[metric.name] or 0.0, run.summary[metric.name]
        loss = float("inf") if after is None else (before - after) * (1 if metric.better == "higher" else -1)
        tolerance, p_value = rules.tolerances.get(metric.name, 0.0), p_values.get(metric.name)
        passed = loss <= tolerance + _ROUNDING or (
            after is not None and p_value is not None and p_value > ALPHA
        )
        message = f"{figure(metric, before)} → {figure(metric, after)}"
        message += f", down {loss:.2g}" * (_ROUNDING < loss < 0.001) + f", tolerance {tolerance:g}" * bool(
            tolerance
        )
        yield Check(
            "scores", metric.name, passed, message + ("" if p_value is None else f", p = {p_value:.3f}")
        )


def _items(run: Report, baseline: Report, rules: GateRules) -> Iterator[Check]:
    group, headline = f"{run.task.noun}s", run.headline.name
    old_extras = Counter(item.document for item in baseline.first_items.values() if item.outcome == "extra")
    new_extras = Counter(item.document for item in run.first_items.values() if item.outcome == "extra")
    for name in baseline.first_items | run.first_items:
        old, new = baseline.first_items.get(name), run.first_items.get(name)
        item = new or old
        assert item
        if item.outcome == "unscored":
            # With no truth there is no score for a tolerance to apply to.
            yield _approved(group, name, old, new)
        elif item.outcome == "extra":
            if new and not old and new_extras[item.document] > old_extras[item.document]:
                yield Check(group, name, False, "Invented: it is not in the truth.", (), rules.strict)
        elif old and new:
            yield _scored(group, old, new, headline, rules.strict)


def _scored(group: str, old: Item, new: Item, headline: str, binding: bool) -> Check:
    before, after = item_score(old, headline) or 0.0, item_score(new, headline) or 0.0
    if new.outcome == "missed":
        lost = old.outcome != "missed"
        return Check(group, new.id, not lost, "Lost." if lost else "Missed, as in the baseline.", (), binding)
    places = {(fault.kind, fault.row, fault.col) for fault in old.faults}
    faults = [fault for fault in new.faults if (fault.kind, fault.row, fault.col) not in places]
    # An item whose shape has been mended shows faults that the worse reading hid.
    hidden = old.outcome == "missed" or (
        after > before and any(f.row is None or f.col is None for f in old.faults)
    )
    passed = after >= before - _ROUNDING and (hidden or not faults)
    message = f"{share(before)} → {share(after)}" + f", {counted(len(faults), 'new fault')}" * bool(
        faults and not passed
    )
    return Check(group, new.id, passed, message, () if passed else faults, binding)


def _approved(group: str, name: str, old: Item | None, new: Item | None) -> Check:
    before, after = (item.content if item else () for item in (old, new))
    if not before or not after:
        message = "Lost." if before else "New: the approved run does not have it." if after else "Unchanged."
        return Check(group, name, not before and not after, message)
    diff = diff_grids(before, after)

    def cell(grid: Sequence[Sequence[str]], row: int, col: int) -> str:
        return grid[row][col] if col < len(grid[row]) else ""

    def column(grid: Sequence[Sequence[str]], col: int) -> str:
        return " | ".join(list(zip_longest(*grid, fillvalue=""))[col])

    faults = [Fault("changed cell", i, j, cell(before, i, j), cell(after, k, m)) for i, j, k, m in diff.cells]
    faults += [Fault("missing row", row, None, " | ".join(before[row])) for row in diff.missing_rows]
    faults += [Fault("extra row", row, None, "", " | ".join(after[row])) for row in diff.extra_rows]
    faults += [Fault("missing column", None, col, column(before, col)) for col in diff.missing_cols]
    faults += [Fault("extra column", None, col, "", column(after, col)) for col in diff.extra_cols]
    message = f"{counted(len(faults), 'change')} from the approved run." if faults else "Unchanged."
    return Check(group, name, not faults, message, faults)
