"""Our readers beside their peers, by an outside scorer.

    python benchmarks/tables.py SCORER DATA... [--every N] [--only NAME...]

SCORER is a folder with `score.py DATA RUN` and `peers.py NAME DATA OUT`. Each DATA is a folder of PDFs with
their truth. Our readers run as the product's own command, on a copy of the PDFs without the truth.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

OURS = {
    "textlayer": ["extractor=textlayer"],
    "local": ["model=local", "+experiment=strips_250"],
}
PEERS = ["pymupdf4llm", "pymupdf-union"]
FIGURES = ["tables", "grits_f1", "exact_cells", "exact_tables"]
FINISHED = (0, 3)
"""Exit statuses of a run that wrote its tables."""


def python(*arguments: object) -> tuple[str, float]:
    """What the command printed, and its CPU seconds (0 on Windows, which does not count them)."""
    before = os.times()
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, encoding="utf-8")
    if done.returncode not in FINISHED:
        sys.exit(f"{' '.join(map(str, arguments))} failed:\n{done.stderr}")
    after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return done.stdout, seconds


def copy_subset(data: Path, every: int, scratch: Path) -> None:
    for folder in ("pdfs", "truth"):
        (scratch / folder).mkdir()
    for pdf in sorted(data.glob("*.pdf"))[every - 1 :: every]:
        shutil.copy(pdf, scratch / "pdfs")
        for path in (pdf, *data.glob(f"{pdf.stem}.xml"), *data.glob(f"{pdf.stem}-*.xml")):
            shutil.copy(path, scratch / "truth")


def measure(name: str, scorer: Path, scratch: Path) -> list[object]:
    if name in OURS:
        out = scratch / name
        places = [f"corpus.path='{scratch / 'pdfs'}'", f"hydra.run.dir='{out}'"]
        _, seconds = python("-m", "harness", *OURS[name], *places, "qa=none", "cache.mode=off", "workers=1")
    else:
        out = scratch / f"{name}.json"
        _, seconds = python(scorer / "peers.py", name, scratch / "pdfs", out)
    scores = json.loads(python(scorer / "score.py", scratch / "truth", out)[0])
    return [*(scores[figure] for figure in FIGURES), round(seconds)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scorer", type=Path)
    parser.add_argument("data", type=Path, nargs="+")
    parser.add_argument("--every", type=int, default=1, help="take every Nth document only")
    parser.add_argument("--only", nargs="+", default=[*OURS, *PEERS], help="readers of ours, or peers")
    options = parser.parse_args()
    print(f"| Set | Reader | {' | '.join(FIGURES)} | CPU s |\n|{'---|' * (len(FIGURES) + 3)}")
    for data in options.data:
        with TemporaryDirectory() as scratch:
            copy_subset(data, options.every, Path(scratch))
            for name in options.only:
                row = [data.name, name, *measure(name, options.scorer, Path(scratch))]
                print(f"| {' | '.join(map(str, row))} |", flush=True)


if __name__ == "__main__":
    main()
