"""Small papers with known tables, and readers for what a run writes."""

import json
import subprocess
import sys
import time

import pymupdf


def grid(seed, rows=4):
    body = [
        [f"Plot {seed}{chr(97 + r)}", f"{seed + 11 * r + 10}.{r + 2}", f"0.{seed + 31 + 7 * r}"]
        for r in range(rows)
    ]
    return [["Site", "Yield", "Loss"], *body]


def write_paper(path, grids, *, truth=True):
    """A three-rule table a page, with its truth beside the PDF."""
    path.parent.mkdir(parents=True, exist_ok=True)
    tables = []
    with pymupdf.open() as pdf:
        for number, cells in enumerate(grids, 1):
            page, caption = pdf.new_page(width=595, height=842), f"Table {number}. Harvest of {cells[1][0]}"
            page.insert_text((72, 90), caption, fontsize=10)
            for r, row in enumerate(cells):
                for c, text in enumerate(row):
                    page.insert_text((76 + 95 * c, 114 + 15 * r + 4 * bool(r)), text, fontsize=10)
            right, foot = 72 + 95 * len(cells[0]), 109 + 15 * len(cells)
            for y in (101, 120, foot):
                page.draw_line((72, y), (right, y), width=0.6)
            region = {"page_num": number, "bbox": [72, 101, right, foot]}
            tables.append({"caption": caption, "headers": cells[0], "rows": cells[1:], "regions": [region]})
        pdf.save(path, no_new_id=True)
    if truth:
        path.with_suffix(".json").write_text(json.dumps({"schema_version": 1, "tables": tables}))
    return path


def write_corpus(folder, papers=1, tables=1, *, truth=True):
    """Gives the override that names it."""
    for n in range(papers):
        write_paper(folder / f"p{n}.pdf", [grid(n * tables + t) for t in range(tables)], truth=truth)
    return f"corpus.path={folder}"


def read(folder, name="report.json"):
    text = (folder / name).read_text(encoding="utf-8")
    if name.endswith(".jsonl"):
        return [json.loads(line) for line in text.splitlines()]
    return json.loads(text) if name.endswith(".json") else text


def write_lines(path, tables):
    """Gives the overrides that import them."""
    path.write_text("".join(json.dumps(table) + "\n" for table in tables), encoding="utf-8")
    return ["extractor=imported", f"extractor.path={path}"]


def start_harness(*arguments):
    command = [sys.executable, "-m", "harness", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def wait_until(condition, process):
    while not condition():
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.02)
