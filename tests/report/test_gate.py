import copy
from xml.etree import ElementTree

import pytest

from harness.cli import main
from harness.core.errors import InputError
from harness.report.gate import GateRules, run_gate
from tests.papers import grid, read, write_corpus, write_lines
from tests.report.made import made_report

RIGHT = [
    {"document": "p0", "table_id": f"p0_table_{n + 1}", "headers": grid(n)[0], "rows": grid(n)[1:]}
    for n in range(2)
]


def change_a_digit(tables):
    tables[0]["rows"][1][1] = "21.9"


def reorder_rows(tables):
    tables[0]["rows"].reverse()


def lose_a_table(tables):
    del tables[0]


def invent_a_table(tables):
    tables.append({"document": "p0", "table_id": "p0_table_9", "headers": ["q"], "rows": [["z"]]})


@pytest.mark.parametrize("truth", [True, False])
def test_each_kind_of_damage_fails_the_gate_and_is_named(run_harness, tmp_path, truth):
    corpus = write_corpus(tmp_path / "papers", tables=2, truth=truth)

    def run(damage=lambda tables: None):
        tables = copy.deepcopy(RIGHT)
        damage(tables)
        return run_harness(corpus, "qa=none", *write_lines(tmp_path / "tables.jsonl", tables))

    baseline, again = run(), run()
    assert (again / "report.json").read_bytes() == (baseline / "report.json").read_bytes()
    assert main(["gate", str(again), "--baseline", str(baseline / "report.json")]) == 0
    named = {
        change_a_digit: "21.9",
        reorder_rows: "Plot 0",
        lose_a_table: "Lost",
        invent_a_table: "p0_table_9",
    }
    for damage, name in named.items():
        damaged = run(damage)
        assert main(["gate", str(damaged), "--baseline", str(baseline)]) == 1
        assert name in read(damaged, "gate.md")
        suite = ElementTree.parse(damaged / "gate.xml").find("testsuite")
        assert int(suite.get("failures")) == len(suite.findall("testcase/failure")) > 0
    assert main(["gate", str(baseline), "--baseline", str(damaged)]) == (0 if truth else 1)


def failing(run, baseline, **rules):
    return [check.name for check in run_gate(run, baseline, GateRules(**rules)) if check.fails]


def test_a_gain_on_one_table_does_not_hide_a_loss_on_another():
    assert failing(made_report([1, 0.79]), made_report([0.5, 0.8])) == ["d1_table_1"]


def test_tolerances_floors_and_the_cost_ceiling():
    run, baseline = made_report([0.78, 0.8], cost=2), made_report([0.8, 0.8])
    assert failing(run, baseline, tolerances={"score": 0.02}) == []
    assert failing(run, baseline, tolerances={"score": 0.005}) == ["score"]
    assert failing(baseline, baseline, floors={"score": 0.9}) == ["score"]
    assert failing(run, run, max_cost=1) == ["cost_usd"]
    with pytest.raises(InputError, match="no metric 'scores'"):
        failing(run, run, floors={"scores": 0})


def test_the_noise_aware_gate_passes_noise_and_fails_a_real_drop():
    baseline = made_report([0.8] * 12)
    assert failing(made_report([0.83, 0.76] * 6), baseline, noise_aware=True) == []
    assert failing(made_report([0.78] * 12), baseline, noise_aware=True) == ["score"]
    with pytest.raises(InputError, match="could never fail"):
        failing(made_report([0] * 3), made_report([1] * 3), noise_aware=True)


def test_a_partial_run_or_a_smaller_corpus_never_passes():
    baseline = made_report([1, 1])
    assert failing(made_report([1, 1], stopped="Interrupted"), baseline, tolerances={"score": 1}) == [
        "complete"
    ]
    assert failing(made_report([1]), baseline) == ["documents"]
