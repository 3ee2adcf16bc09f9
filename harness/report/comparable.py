"""Whether runs can be compared, on what, and in which settings they differ."""

import json
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from harness.core.errors import InputError
from harness.core.markup import counted, first_of
from harness.core.results import Item, Metric, Ratio
from harness.metrics import grits_content
from harness.metrics.normalise import normalise
from harness.report.report import Report, item_score
from harness.report.runs import Run, flat_settings, override_key

EVIDENCE = Metric("evidence", "QA and agreement", main=True, needs_truth=False)
_AGREEMENT = Metric("agreement", "Agreement between runs", main=True, needs_truth=False)
_GROUPS = {
    "model.": "model.id",
    "qa.model.": "qa.model.id",
    "extractor.": "extractor.name",
    "prompt.": "prompt.name",
}
"""Choosing a file of such a group changes many keys. The one that names it stands for them all."""


def check_same_measure(reports: Sequence[Report]) -> None:
    if len(tasks := {report.task.name for report in reports}) > 1:
        raise InputError(f"Runs of different tasks cannot be compared: {', '.join(sorted(tasks))}.")
    if len({report.task.hashes.get("normaliser") for report in reports}) > 1:
        raise InputError(
            "The runs were scored with different versions of the normaliser. Run the older one again: "
            "its replies are cached, or extractor=imported scores its tables.jsonl."
        )


def common_part(reports: Sequence[Report]) -> tuple[list[Report], list[str]]:
    """The reports, cut down to the documents whose file and truth all share, and what to say of that."""
    check_same_measure(reports)
    prints = [{(d.id, d.file_hash, d.truth_hash) for d in report.firsts.values()} for report in reports]
    common = {name for name, _, _ in set.intersection(*prints)}
    if not common:
        raise InputError("The runs have no document in common with the same file and the same truth.")
    others = sorted({name for each in prints for name, _, _ in each} - common)
    notes = []
    if others:
        notes.append(
            "The corpus or its truth differs between the runs. They are compared on the "
            f"{counted(len(common), 'document')} that they have in common, leaving out {first_of(others)}."
        )
    if len({report.task.hashes.get("qa_model") for report in reports} - {None}) > 1:
        notes.append("Warning: the QA model differs between the runs, so their QA figures do not compare.")
    return [report.restricted(common) if others else report for report in reports], notes


def differing_settings(runs: Sequence[Run]) -> list[dict[str, str]]:
    flats = [flat_settings(run.report.config) if run.report else None for run in runs]
    known = [flat for flat in flats if flat]
    keys = dict.fromkeys(key for flat in known for key in flat)
    differ = [key for key in keys if len({json.dumps(flat.get(key)) for flat in known}) > 1]
    typed = {override_key(each) for run in runs for each in run.overrides}

    def implied(key: str) -> bool:
        if key.startswith("qa.model.") and all(flat.get(key) == flat.get(key[3:]) for flat in known):
            return True
        if key == "qa.enabled":
            return True
        named = (name for group, name in _GROUPS.items() if key.startswith(group) and key != name)
        return key not in typed and any(name in differ for name in named)

    shown = [key for key in differ if not implied(key)]
    shared = set.intersection(*(set(run.overrides) for run in runs))
    return [
        {key.removesuffix(".name").removesuffix(".id"): _word(flat[key]) for key in shown if key in flat}
        if flat
        else {override_key(each): each.partition("=")[2] for each in run.overrides if each not in shared}
        for run, flat in zip(runs, flats, strict=True)
    ]


def _word(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def with_evidence(reports: Sequence[Report]) -> list[Report]:
    """For runs with no truth: each item scored by the mean of its checks and its agreement."""
    checks = set.intersection(*({metric.name for metric in report.main_scores} for report in reports))
    rescored = []
    for report in reports:
        others = [other.first_items for other in reports if other is not report]

        def rescore(item: Item, others: Sequence[dict[str, Item]] = others) -> Item:
            values = [value for name in checks if (value := item_score(item, name)) is not None]
            scores = dict(item.scores)
            if others:
                values.append(fmean(_likeness(item, other.get(item.id)) for other in others))
                scores[_AGREEMENT.name] = Ratio(values[-1], 1)
            return replace(item, scores=scores | ({EVIDENCE.name: Ratio(fmean(values), 1)} if values else {}))

        documents = []
        for document in report.documents:
            # What only the other runs found counts against this one.
            own = {item.id for item in document.items}
            theirs = {
                i.id: i for other in reports for i in other.firsts[document.id].items if i.id not in own
            }
            absent = [
                replace(item, outcome="missed", scores={}, counts={}, content=()) for item in theirs.values()
            ]
            documents.append(replace(document, items=tuple(map(rescore, (*document.items, *absent)))))
        task = replace(report.task, metrics=(EVIDENCE, _AGREEMENT, *report.task.metrics))
        rescored.append(replace(report, task=task, documents=tuple(documents)))
    return rescored


def _likeness(item: Item, other: Item | None) -> float:
    if not item.content or not other or not other.content:
        return float(not item.content and not (other and other.content))
    if item.content == other.content:
        return 1.0
    first, second = ([[normalise(cell) for cell in row] for row in each.content] for each in (item, other))
    return grits_content(first, second)
