"""A model's reply about one table."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import isfinite
from typing import Any

from harness.core.geometry import Box
from harness.core.prompts import load_reply_schema
from harness.core.replies import Number, find_object

_FIELDS = (
    "table_label",
    "caption",
    "is_incomplete",
    "incomplete_reason",
    "headers",
    "rows",
    "footnotes",
    "recrop",
)
_MAX_FAULT_LENGTH = 120


@dataclass(frozen=True)
class AgentResponse:
    table_label: str | None = None
    caption: str = ""
    is_incomplete: bool = False
    incomplete_reason: str = ""
    headers: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    footnotes: str = ""
    raw_shape: tuple[int, int] = (0, 0)
    """Data rows, and columns."""
    parse_success: bool = False
    raw_response: str = ""
    recrop_needed: bool = False
    recrop_bbox_pct: list[float] | None = None
    notes: tuple[str, ...] = ()
    """What had to be mended, or why the reply could not be read."""


def parse_agent_response(text: str) -> AgentResponse:
    """Never raises: a reply that holds no readable table has `parse_success` False."""
    raw = text if isinstance(text, str) else ""
    data = find_object(raw, _FIELDS, numbers_as_text=True)
    if data is None:
        return AgentResponse(raw_response=raw, notes=("the reply holds no whole JSON object",))
    given_headers, given_rows = data.get("headers") or [], data.get("rows") or []
    if not isinstance(given_headers, list) or not isinstance(given_rows, list):
        return AgentResponse(raw_response=raw, notes=("headers or rows is not a list",))
    headers = _headers(given_headers)
    rows = [_row(row, headers) for row in given_rows]
    widths = {len(row) for row in [*rows, *([headers] if headers else [])]}
    width = max(widths, default=0)
    notes = [f"ragged rows were padded to {width} cells"] if len(widths) > 1 else []
    recrop = data["recrop"] if isinstance(data.get("recrop"), dict) else {}
    return AgentResponse(
        table_label=_text(data.get("table_label")) or None,
        caption=_text(data.get("caption")),
        is_incomplete=_is_true(data.get("is_incomplete")),
        incomplete_reason=_text(data.get("incomplete_reason")),
        headers=headers and headers + [""] * (width - len(headers)),
        rows=[row + [""] * (width - len(row)) for row in rows],
        footnotes=_text(data.get("footnotes")),
        raw_shape=(len(rows), width),
        parse_success=True,
        raw_response=raw,
        recrop_needed=_is_true(recrop.get("needed")),
        recrop_bbox_pct=_four_numbers(recrop.get("bbox_pct")),
        notes=(*notes, *_schema_faults(raw)),
    )


def compute_recrop_bbox(original_bbox: Sequence[float], bbox_pct: Sequence[float]) -> Box:
    """Percentages of the whole crop, all strips together, as points."""
    box = Box(*original_bbox)
    left, top, right, foot = (min(max(value, 0), 100) for value in bbox_pct)
    return Box(
        box.x0 + box.width * left / 100,
        box.y0 + box.height * top / 100,
        box.x0 + box.width * right / 100,
        box.y0 + box.height * foot / 100,
    )


def _schema_faults(raw: str) -> list[str]:
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    validator = Draft202012Validator(load_reply_schema("tables"))
    fault = best_match(validator.iter_errors(find_object(raw, _FIELDS)))
    return [f"off the schema at {fault.json_path}: {fault.message[:_MAX_FAULT_LENGTH]}"] if fault else []


def _text(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(map(_text, value))
    return (
        ""
        if value is None
        else str(value)
        if isinstance(value, str)
        else json.dumps(value, ensure_ascii=False)
    )


def _headers(given: list[Any]) -> list[str]:
    """Header rows that came stacked are joined as the prompt asks."""
    if not given or not all(isinstance(level, list) for level in given):
        return list(map(_text, given))
    columns = range(max(map(len, given)))
    stacks = ([_text(level[column]) for level in given if column < len(level)] for column in columns)
    return [" / ".join(dict.fromkeys(filter(None, stack))) for stack in stacks]


def _row(given: object, headers: list[str]) -> list[str]:
    if isinstance(given, dict):
        given = (
            [given.get(name) for name in headers] if given.keys() <= set(headers) else list(given.values())
        )
    return list(map(_text, given)) if isinstance(given, list) else [_text(given)]


def _is_true(value: object) -> bool:
    return value is True or (isinstance(value, str) and value.lower() == "true")


def _four_numbers(value: object) -> list[float] | None:
    if not isinstance(value, list) or len(value) != 4 or not all(isinstance(item, Number) for item in value):
        return None
    numbers = [float(item) for item in value]
    return numbers if all(map(isfinite, numbers)) else None
