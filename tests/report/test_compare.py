from dataclasses import replace

import pytest

from harness.cli import main
from harness.report.compare import compare_runs
from tests.papers import read, write_corpus, write_lines
from tests.report.made import TASK, made_run

GOOD = [0.8 + 0.01 * (n % 7) for n in range(20)]
NOISY = [score + 0.02 * (-1) ** n - 0.002 for n, score in enumerate(GOOD)]
WORSE = [score - 0.03 for score in GOOD]


def test_the_conclusion_names_the_best_run_and_the_cheapest_as_good():
    runs = [
        made_run("best", GOOD, cost=5),
        made_run("near", NOISY, cost=1),
        made_run("poor", WORSE, cost=0.1),
    ]
    comparison = compare_runs([*runs, made_run("dear", WORSE, cost=9)])
    assert (comparison.best.name, comparison.cheapest.name) == ("best", "near")
    assert [row.pareto for row in comparison.rows] == [True, True, True, False]
    near, poor, _ = comparison.differences
    assert (near.verdict, poor.verdict) == ("not distinguishable", "worse")
    assert near.interval[0] < 0 < near.interval[1]
    assert (poor.difference, len(poor.worse), poor.better) == (pytest.approx(-0.03), 20, [])
    assert "cannot be told from it is run near (setting=near)" in comparison.conclusion


def test_differences_can_be_from_a_baseline():
    runs = [made_run("new", GOOD), made_run("old", WORSE)]
    (difference,) = compare_runs(runs, runs[1].folder / "report.json").differences
    assert (difference.run, difference.against, difference.verdict) == ("new", "old", "better")


def test_too_few_documents_are_said_to_be_so():
    comparison = compare_runs([made_run("a", GOOD[:4]), made_run("b", WORSE[:4])])
    assert comparison.differences[0].verdict == "too few documents"
    assert "too few documents" in comparison.conclusion


def test_identical_requests_are_no_comparison():
    runs = [
        made_run("a", GOOD, inputs="x"),
        made_run("b", GOOD, inputs="x"),
        made_run("c", WORSE, inputs="y"),
    ]
    same, other = compare_runs(runs).differences
    assert (same.verdict, same.touched, other.touched) == ("identical requests", 0, 20)


def test_runs_are_restricted_to_their_common_part_or_refused():
    restricted = compare_runs([made_run("a", [1, 1, 0]), made_run("b", [1, 1])])
    assert [row.score for row in restricted.rows] == [1, 1]
    assert "leaving out d2" in restricted.notes[0]
    later = made_run("b", GOOD, task=replace(TASK, hashes={"normaliser": "2"}))
    assert "normaliser" in compare_runs([made_run("a", GOOD), later]).refusal


def test_a_partial_run_is_not_ranked_and_another_judge_is_warned_of():
    judged = [made_run(name, WORSE, task=replace(TASK, hashes={"qa_model": name})) for name in "ab"]
    comparison = compare_runs([*judged, made_run("cut", GOOD, stopped="Interrupted")])
    assert comparison.best.name == "a"
    assert any("QA model differs" in note for note in comparison.notes)


def test_a_sweep_ends_in_one_comparison_with_its_failed_job_as_a_row(run_harness, tmp_path):
    corpus = write_corpus(tmp_path / "papers")
    write_lines(tmp_path / "a.jsonl", [{"document": "p0", "headers": ["Site"], "rows": [["Plot 0a"]]}])
    paths = f"extractor.path={tmp_path / 'a.jsonl'},{tmp_path / 'gone.jsonl'}"
    sweep = run_harness("-m", corpus, "qa=none", "extractor=imported", paths, status=3)
    first, second = read(sweep, "sweep.json")["runs"]
    assert (first["status"], second["status"]) == ("ok", "failed")
    assert paths.partition(",")[0] in first["overrides"] and first["summary"]["tables_true"] == 1
    assert "does not exist" in second["error"] and "failed" in read(sweep, "sweep.md")
    assert main(["compare", str(sweep), "--out", str(tmp_path / "again")]) == 0
    assert read(tmp_path / "again", "sweep.md") == read(sweep, "sweep.md")


def test_shards_merge_into_exactly_the_unsharded_report(run_harness, standin, tmp_path):
    settings = [write_corpus(tmp_path / "papers", papers=5), "extractor=textlayer", "qa=none"]
    whole = run_harness(*settings)
    shards = run_harness("-m", *settings, "corpus.shards=2", "corpus.shard=1,0")
    assert main(["compare", str(shards), "--out", str(tmp_path / "merged")]) == 0
    for name in ("report.json", "tables.jsonl"):
        assert read(tmp_path / "merged", name) == read(shards, name) == read(whole, name)


def test_with_no_truth_runs_are_ranked_by_agreement(run_harness, tmp_path):
    corpus = write_corpus(tmp_path / "papers", truth=False)
    for name, cell in (("a", "99"), ("b", "1.5"), ("c", "1.5")):
        write_lines(tmp_path / name, [{"document": "p0", "headers": ["x", "y"], "rows": [["k", cell]]}])
        (tmp_path / name).rename(tmp_path / f"{name}.jsonl")
    paths = ",".join(str(tmp_path / f"{name}.jsonl") for name in "abc")
    sweep = read(
        run_harness("-m", corpus, "qa=none", "extractor=imported", f"extractor.path={paths}"), "sweep.json"
    )
    assert [run["summary"]["agreement"] for run in sweep["runs"]] == [0.75, 0.875, 0.875]
    assert sweep["best"] == "1" and "weaker evidence" in sweep["notes"][0]
