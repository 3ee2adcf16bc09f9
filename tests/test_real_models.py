"""Four small tables through servers and models that are not ours. Opt in with `-m served` or `-m live`."""

import os

import pymupdf
import pytest

from tests.papers import grid, read, write_lines, write_paper

DENSE = [
    ["Dose", "Mean", "SD", "Change"],
    *([str(n), f"{n * 1.37:.2f}", f"0.0{n}4", f"-{n}.{n + 2}"] for n in range(1, 6)),
]
STACKED = [
    ["", "Spring", "Autumn"],
    ["Site", "(t/ha)", "(t/ha)"],
    ["Ridge", "4.2*", "3.1"],
    ["Vale", "5.0", "2.8*"],
]


@pytest.fixture
def four_tables(tmp_path):
    """Extraction with QA of three tables, and QA of an extraction that is known to be wrong."""
    for name, cells in {"clean": grid(0, rows=3), "dense": DENSE, "stacked": STACKED}.items():
        write_paper(tmp_path / "three" / f"{name}.pdf", [cells])
    with pymupdf.open(tmp_path / "three/stacked.pdf") as pdf:
        pdf[0].insert_text((72, 180), "* Irrigated plots.", fontsize=8)
        pdf.saveIncr()
    write_paper(tmp_path / "one/wrong.pdf", [grid(1, rows=3)])
    headers, *rows = grid(1, rows=3)
    rows[1][1] = "97.3"
    given = write_lines(tmp_path / "wrong.jsonl", [{"document": "wrong", "headers": headers, "rows": rows}])
    return [f"corpus.path={tmp_path / 'three'}"], [f"corpus.path={tmp_path / 'one'}", *given]


@pytest.mark.served
@pytest.mark.parametrize("route", ["anthropic", "openai"])
def test_a_served_model_answers_every_call(four_tables, run_harness, monkeypatch, route):
    """A tiny model's replies may be useless. Each must still arrive, be accounted for, and get a status."""
    url = os.environ["HARNESS_SERVED_URL"]
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    model = {
        "anthropic": ["model=haiku_4_5", f"model.base_url={url}"],
        "openai": ["model=openai_compatible", f"model.base_url={url}/v1", "model.structured_output=true"],
    }[route]
    small = ["model.id=smolvlm", "model.max_tokens=300", "model.max_tokens_limit=300", "model.concurrency=1"]
    # The model sees 512 pixels at a time, and each further tile is slow on a CPU.
    coarse = ["prompt=compact", "render.dpi=110", "qa.dpi=110", "model.timeout_seconds=1800"]
    for corpus, subjects in zip(four_tables, (3, 1), strict=True):
        run = run_harness(*corpus, *model, *small, *coarse, status=(0, 3))
        report = read(run)
        calls = [call for document in report["documents"] for call in document["calls"]]
        assert len({call["subject"] for call in calls}) == subjects
        assert all(call["status"] in ("ok", "truncated") and call["usage"]["output_tokens"] for call in calls)
        assert not report["partial"] and report["summary"]["cost_usd"] is None
        tables = read(run, "tables.jsonl")
        assert {table["status"] for table in tables} <= {"ok", "not_a_table", "unparsed", "truncated"}
        assert read(run, "qa_results.json")["total_tables"] == sum(
            table["status"] == "ok" for table in tables
        )


@pytest.mark.live
def test_claude_reads_three_tables_and_catches_a_wrong_cell(four_tables, run_harness, tmp_path):
    paid = ["model=haiku_4_5", "budget.usd=0.25", f"budget.ledger={tmp_path / 'ledger.jsonl'}"]
    extracted, checked = (run_harness(*corpus, *paid) for corpus in four_tables)
    report = read(extracted)
    assert report["summary"]["grits_content"] > 0.8
    assert any(
        call["usage"]["cache_read_tokens"] for document in report["documents"] for call in document["calls"]
    )
    (verdict,) = read(checked, "qa_results.json")["results"]
    assert (1, 1) in [(error["row"], error["col"]) for error in verdict["errors"]]
