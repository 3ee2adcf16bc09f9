import json
import re

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.core.prompts import PromptSettings, load_prompt, load_reply_schema
from harness.tables import compute_recrop_bbox, parse_agent_response

BARE = '{"headers": ["a", "b"], "rows": [["1", "2"]]}'


@pytest.mark.parametrize(
    "text",
    [
        BARE,
        f"```json\n{BARE}\n```",
        f"Here is R^{{2}} in {{braces}}:\n{BARE}\nAnything else? {{}}",
        f'A draft: {{"headers": [], "rows": []}} No, rather: {BARE}',
        '{"headers": ["a", "b",], "rows": [["1", "2"],], "unknown": 1}',
    ],
)
def test_the_object_is_found_and_missing_fields_take_defaults(text):
    response = parse_agent_response(text)
    assert (response.headers, response.rows, response.raw_shape) == (["a", "b"], [["1", "2"]], (1, 2))
    assert (response.table_label, response.caption, response.recrop_needed) == (None, "", False)
    assert response.parse_success and response.raw_response == text


@pytest.mark.parametrize(
    "text", ["", "No.", "[1]", BARE[:-4], '{"rows": "none"}', '{"rows":' + "[" * 100_000, None]
)
def test_what_is_no_table_reply_is_a_failure_and_no_exception(text):
    assert not parse_agent_response(text).parse_success


def test_ragged_rows_are_padded_and_noted():
    response = parse_agent_response('{"headers": ["a"], "rows": [["1", "2", "3"], ["4"]]}')
    assert (response.headers, response.rows) == (["a", "", ""], [["1", "2", "3"], ["4", "", ""]])
    assert "ragged" in response.notes[0]


def test_no_table_and_no_header():
    nothing = parse_agent_response('{"headers": [], "rows": []}')
    assert nothing.parse_success and nothing.raw_shape == (0, 0)
    headless = parse_agent_response('{"headers": [], "rows": [[1.10, null, 1e5, -0]]}')
    assert (headless.headers, headless.rows) == ([], [["1.10", "", "1e5", "-0"]])


@pytest.mark.parametrize(
    "cell",
    [r"\beta", r"\alpha", r"2 \times 3", r"\frac{1}{2}", r"\rho", r"\nu", r"\theta", r"\upsilon", r"5\%"],
)
def test_latex_survives_with_one_backslash_or_two(cell):
    assert parse_agent_response(f'{{"rows": [["{cell}", {json.dumps(cell)}]]}}').rows == [[cell, cell]]


def test_real_escapes_stay_escapes():
    row = ["0.5\n(0.1)", "a\nnew line", "x\tb", "−1", "one\ne.g. two"]
    assert parse_agent_response(json.dumps({"rows": [row]})).rows == [row]


@pytest.mark.parametrize(
    "box", ["[1, 2, 3]", '["1", "2", "3", "4"]', "[true, 0, 1, 1]", "[NaN, 0, 1, 1]", '"all"']
)
def test_a_box_that_is_not_four_numbers_is_none(box):
    response = parse_agent_response(f'{{"recrop": {{"needed": true, "bbox_pct": {box}}}}}')
    assert (response.recrop_needed, response.recrop_bbox_pct) == (True, None)


def test_recrop_percentages_are_clamped_and_mapped_to_points():
    assert compute_recrop_bbox((0, 0, 600, 800), [25, 25, 75, 75]) == (150, 200, 450, 600)
    assert compute_recrop_bbox((10, 20, 110, 220), [-5, 0, 120, 50]) == (10, 20, 110, 120)


VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(), lambda v: st.lists(v) | st.dictionaries(st.text(), v)
)


@settings(derandomize=True, deadline=None)
@given(st.dictionaries(st.sampled_from(["headers", "rows", "recrop", "caption"]), VALUES), st.text())
def test_any_reply_gives_a_rectangle_of_strings(reply, noise):
    response = parse_agent_response(noise + json.dumps(reply))
    assert all(len(row) == response.raw_shape[1] for row in response.rows)
    assert all(type(cell) is str for row in response.rows for cell in row)


def test_the_full_prompt_has_six_valid_examples_and_passes_the_caching_minimum():
    prompt = load_prompt(PromptSettings(), "tables", overlap="15%")
    examples = [json.loads(block) for block in re.findall(r"```json\n(.*?)```", prompt, re.DOTALL)]
    assert len(examples) == 6 and "{{" not in prompt
    for example in examples:
        jsonschema.validate(example, load_reply_schema("tables"))
        assert len({len(row) for row in [*example["rows"], example["headers"]] if row}) == 1
    assert len(prompt) / 4.5 > 4096


def test_judges_and_extractors_share_one_statement_of_the_conventions():
    conventions = load_prompt(PromptSettings(name="conventions"), "shared")
    for task, names in {
        "tables": ("full", "compact", "image_only"),
        "qa": ("shown", "blind", "agent"),
    }.items():
        assert all(conventions in load_prompt(PromptSettings(name=name), task) for name in names)
