"""An extracted table, and the seam that produces it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from harness.core.document import Document
from harness.core.geometry import Box, Region

Grid = Sequence[Sequence[str]]

TableStatus = Literal["ok", "not_a_table", "truncated", "refused", "unparsed", "error", "skipped"]
"""`not_a_table` is the reader's verdict; `skipped` was never sent; `error` is a failed call."""


@dataclass(frozen=True, kw_only=True)
class Table:
    """One line of `tables.jsonl`. An extractor need give only `headers` and `rows`."""

    table_id: str = ""
    document: str = ""
    page_num: int | None = None
    bbox: Box | None = None
    regions: tuple[Region, ...] = ()
    """Every piece of the table; `page_num` and `bbox` are those of the first."""
    located_by_text: bool = False
    """The extractor gave no box and the harness found one, so it is not scored as a detection."""
    caption: str = ""
    headers: Sequence[str]
    rows: Grid
    footnotes: str = ""
    status: TableStatus = "ok"
    notes: tuple[str, ...] = ()

    @property
    def grid(self) -> list[list[str]]:
        """The header row, if there is one, and then the data rows."""
        return [list(row) for row in ([self.headers] if self.headers else [])] + [list(r) for r in self.rows]


class Extractor(Protocol):
    """Finds and reads the tables of one document."""

    def extract(self, document: Document) -> Iterable[Table]: ...
