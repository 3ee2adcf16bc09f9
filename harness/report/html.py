"""Static pages that work from a file. Text is escaped by the template, or set by the script as text."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from harness.report.report import Report, item_score
from harness.report.views import views_path


@cache
def _templates() -> Environment:
    loader = FileSystemLoader(Path(__file__).with_name("assets"))
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)


def render_page(name: str, **values: object) -> str:
    return _templates().get_template(name).render(values)


def item_rows(report: Report, metric: str) -> list[dict[str, Any]]:
    return [
        {
            "id": item.id,
            "title": item.title,
            "page": item.page_num,
            "score": item_score(item, metric),
            "labels": [item.outcome, *([item.status] * (item.status != "ok")), *item.facets, *document.tags],
            "notes": item.notes,
            "panels": views_path(document.id),
        }
        for document in report.firsts.values()
        for item in document.items
    ]
