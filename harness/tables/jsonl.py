"""`tables.jsonl`: one extracted table to a line."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from harness.core.files import write_atomically
from harness.core.table import Table
from harness.corpus.json_files import (
    SCHEMA_VERSION,
    check_json,
    parse_json,
    region_json,
    regions_of,
    text_rows,
)
from harness.corpus.text import read_text


def table_json(table: Table) -> dict[str, object]:
    return {
        "schema_version": SCHEMA_VERSION,
        "table_id": table.table_id,
        "document": table.document,
        "page_num": table.page_num,
        "bbox": table.bbox and [round(float(value), 2) for value in table.bbox],
        "regions": [region_json(region) for region in table.regions],
        "caption": table.caption,
        "headers": list(table.headers),
        "rows": [list(row) for row in table.rows],
        "footnotes": table.footnotes,
        "status": table.status,
        "notes": list(table.notes),
    } | ({"located_by_text": True} if table.located_by_text else {})


def write_tables(tables: Iterable[Table], path: Path) -> Path:
    lines = (json.dumps(table_json(table), ensure_ascii=False) for table in tables)
    # Readers that use str.splitlines would take these three characters for the end of a line.
    breaks = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
    return write_atomically(path, "".join(f"{line.translate(breaks)}\n" for line in lines))


def _table(data: Any, where: str) -> Table:
    check_json(data, "tables", where)
    regions = regions_of(data, where)
    footnotes = data.get("footnotes") or ""
    page = regions[0].page_num if regions else data.get("page_num")
    return Table(
        table_id="" if data.get("table_id") is None else str(data["table_id"]),
        document=str(data["document"]),
        page_num=None if page is None else int(page),
        bbox=regions[0].bbox if regions else None,
        regions=regions,
        located_by_text=data.get("located_by_text", False),
        caption=data.get("caption") or "",
        headers=text_rows([data["headers"] or []], where)[0],
        rows=text_rows(data["rows"], where),
        footnotes=footnotes if isinstance(footnotes, str) else "\n".join(footnotes),
        status=data.get("status") or "ok",
        notes=tuple(data.get("notes") or ()),
    )


def read_tables(path: Path) -> list[Table]:
    """A JSON array of the same objects is read too."""
    text = read_text(path)
    if text.lstrip().startswith("["):
        return [_table(data, f"{path}, table {n}") for n, data in enumerate(parse_json(text, str(path)), 1)]
    return [
        _table(parse_json(line, str(path), first_line=number), f"{path}, line {number}")
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip()
    ]
