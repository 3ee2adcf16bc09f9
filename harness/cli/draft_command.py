"""`python -m harness corpus draft RUN... --out DIR`"""

import argparse
from pathlib import Path

from harness.cli import DONE, terminal
from harness.core.errors import InputError
from harness.core.files import write_atomically
from harness.core.markup import counted
from harness.qa.draft_files import write_drafts
from harness.report.html import render_page
from harness.report.runs import find_runs


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "python -m harness corpus draft", description="Write editable truth from what runs have read."
    )
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN", help="a run or a sweep")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    args = parser.parse_args(argv)
    runs = [(run.folder, run.report) for run in find_runs(args.runs) if run.report]
    if not runs:
        raise InputError("None of the runs has a report.")
    folders, failed = {}, {}
    for number, (folder, report) in enumerate(runs):
        name = f"run {number}"
        terminal.say(f"{name}: {folder}, read by {report.task.reader}")
        folders[name] = folder
        failed[name] = {
            key
            for key, document in report.firsts.items()
            if not document.finished or any(failure.stage == "extract" for failure in document.failures)
        }
    drafted = write_drafts(folders, failed, args.out)
    doubted = sum(bool(each.draft.doubts) for each in drafted)
    opening = [
        f"{counted(len(drafted), 'table')} drafted, {doubted} of them with doubts. All are model-labelled.",
        'Correct each truth file, add any table that the runs missed, and set "checked": true as you go.',
    ]
    if len(runs) == 1:
        opening.append(
            "Warning: truth drafted from one run flatters that run. Draft from unlike readers if you can."
        )
    if lost := sorted(set.intersection(*failed.values())):
        opening.append(f"Left out, since no run read them whole: {', '.join(lost)}.")
    page = render_page(
        "drafts.html",
        title="Drafted truth",
        opening=opening,
        drafted=sorted(drafted, key=lambda each: -len(each.draft.doubts)),
        marks=lambda each: {(doubt.row, doubt.col) for doubt in each.draft.doubts},
        sections=(),
        data={},
    )
    for line in opening:
        terminal.say(line)
    terminal.say(f"Review: {write_atomically(args.out / 'review.html', page)}")
    terminal.say(f"Use it with: corpus.path={args.out / 'manifest.yaml'}")
    return DONE
