"""`python -m harness gate RUN --baseline RUN`"""

import argparse
import os
from math import isfinite
from pathlib import Path

from harness.cli import DONE, REGRESSION, terminal
from harness.core.files import write_atomically
from harness.report.gate import GateRules, run_gate
from harness.report.gate_output import gate_sections, junit_xml
from harness.report.sections import to_markdown
from harness.report.storage import read_report


def _amount(text: str) -> float:
    value = float(text)
    if not isfinite(value) or value < 0:
        raise argparse.ArgumentTypeError(f"{text} is not a number from 0 up")
    return value


def _limit(text: str) -> tuple[str, float]:
    name, _, value = text.rpartition("=")
    try:
        return name, _amount(value)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text} is not METRIC=NUMBER") from None


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "python -m harness gate",
        description="Exit 1 if a run is worse than its baseline. By default one new wrong cell is enough.",
    )
    add = parser.add_argument
    add("run", type=Path, metavar="RUN", help="a run's folder or its report.json")
    add("--baseline", type=Path, required=True, metavar="RUN", help="the same, of the approved run")
    add(
        "--tolerance",
        type=_limit,
        action="append",
        default=[],
        metavar="METRIC=X",
        help="gate on totals, which may worsen by X",
    )
    add(
        "--floor",
        type=_limit,
        action="append",
        default=[],
        metavar="METRIC=X",
        help="the lowest value that passes",
    )
    add("--max-cost", type=_amount, metavar="USD", help="the highest cost_usd that passes")
    add("--noise-aware", action="store_true", help="fail only on a drop that a paired test finds real")
    add("--allow-known-failures", action="store_true", help="pass over failures that the baseline has too")
    add(
        "--markdown",
        type=Path,
        metavar="FILE",
        help="for a job summary (default: gate.md in the run's folder)",
    )
    add("--junit", type=Path, metavar="FILE", help="JUnit XML (default: gate.xml in the run's folder)")
    args = parser.parse_args(argv)
    run, baseline = read_report(args.run), read_report(args.baseline)
    rules = GateRules(
        tolerances={name or run.headline.name: value for name, value in args.tolerance},
        floors={name or run.headline.name: value for name, value in args.floor},
        max_cost=args.max_cost,
        noise_aware=args.noise_aware,
        allow_known_failures=args.allow_known_failures,
    )
    checks = run_gate(run, baseline, rules)
    sections = gate_sections(checks)
    terminal.show(sections)
    folder = args.run if args.run.is_dir() else args.run.parent
    outputs = ((args.markdown, "gate.md", to_markdown(sections)), (args.junit, "gate.xml", junit_xml(checks)))
    for named, default, content in outputs:
        if named or os.access(folder, os.W_OK):
            write_atomically(named or folder / default, content)
    return REGRESSION if any(check.fails for check in checks) else DONE
