"""The local layout reader on any corpora: its scores, and how many printed words its Markdown keeps.

python -m benchmarks.layout corpus/manifest.yaml JOURNALS PUBLAYNET --out outputs/layout
"""

import argparse
import json
import re
import subprocess
import sys
import unicodedata
from collections import Counter
from pathlib import Path

import pymupdf

from harness.core.files import safe_name
from harness.core.markup import markdown_table
from harness.corpus.load import CorpusSettings, load_corpus

SCORES = ("block_f1", "block_f1_75", "text_edit_distance", "reading_order", "table_grits", "coverage")


def words(text: str) -> Counter[str]:
    return Counter(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold()))


def words_kept(pdf: Path, markdown: str) -> tuple[int, int]:
    """Of PyMuPDF's plain text, not ours. Running heads and figure labels count as lost."""
    with pymupdf.open(pdf) as document:
        printed = words(
            re.sub(r"(?<=[a-z])[-‐\u00ad]\n(?=[a-z])", "", "".join(p.get_text() for p in document))
        )
    written = words(re.sub(r"<!--.*?-->|!\[.*?\]\(.*?\)|</?su[pb]>|&\w+;", "", markdown.replace("<br>", " ")))
    return (printed & written).total(), printed.total()


def measure(corpus: str, run: Path, workers: int) -> list[str]:
    overrides = [f"corpus.path='{corpus}'", f"hydra.run.dir='{run}'", f"workers={workers}"]
    subprocess.run(
        [sys.executable, "-m", "harness", "task=layout", *overrides], check=True, stdout=sys.stderr
    )
    summary = json.loads((run / "report.json").read_bytes())["summary"]
    kept, blank = [], 0
    for entry in load_corpus(CorpusSettings(path=corpus)).entries:
        markdown = (run / "layout" / safe_name(entry.document.id) / "document.md").read_text(encoding="utf-8")
        blank += markdown.count(": blank -->")
        if (share := words_kept(entry.document.path, markdown))[1]:
            kept.append(share)
    shares = (
        [sum(k for k, _ in kept) / sum(n for _, n in kept), min(k / n for k, n in kept)]
        if kept
        else [None] * 2
    )
    figures = ["" if value is None else f"{value:.3f}" for value in (*map(summary.get, SCORES), *shares)]
    return [Path(corpus).name, str(summary["pages"]), *figures, str(blank), str(summary["pages_fallback"])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", nargs="+", help="manifests or folders")
    parser.add_argument("--out", type=Path, default=Path("outputs/layout"), help="where the runs go")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    rows = [
        measure(corpus, options.out / str(n), options.workers) for n, corpus in enumerate(options.corpora)
    ]
    print(
        markdown_table(
            ["Corpus", "Pages", *SCORES, "Words kept", "Least in a document", "Blank", "Fallbacks"], rows
        )
    )


if __name__ == "__main__":
    main()
