"""Running heads and feet: what is printed in the margins of page after page."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from harness.core.geometry import Box
from harness.pdf.labels import is_continuation_notice, parse_label
from harness.pdf.lines import Line, lines_to_rows

_MARGIN_SHARE = 0.12
"""How far from the page's head or foot furniture may stand."""
_MIN_PAGE_SHARE = 0.3
"""Left and right pages often differ, and the first has its own."""
_MAX_ROWS = 3
_MAX_PARTS = 4
_DIGITS = re.compile(r"\d+")
_PAGE_NUMBER = re.compile(r"(?i)\W*(?:page )?\d{1,4}(?: ?(?:of|/) ?\d{1,4})?\W*")

_Key = tuple[str, int]


@dataclass(frozen=True)
class Furniture:
    repeated: frozenset[_Key] = frozenset()

    @classmethod
    def of(cls, pages: Sequence[tuple[Sequence[Line], Box]]) -> "Furniture":
        """From each page's lines and bounds."""
        counts = Counter(
            key
            for lines, box in pages
            for key in {_key(line) for rows in _margin_rows(lines, box) for row in rows for line in row}
        )
        enough = max(2, _MIN_PAGE_SHARE * len(pages))
        return cls(frozenset(key for key, count in counts.items() if count >= enough))

    def text_area(self, lines: Sequence[Line], page: Box) -> Box:
        """The part of a page between its running head and foot."""
        head, foot = (self._outermost(rows) for rows in _margin_rows(lines, page))
        top = max((line.box.y1 for line in head), default=page.y0)
        return Box(page.x0, top, page.x1, min((line.box.y0 for line in foot), default=page.y1))

    def _outermost(self, rows: Sequence[Sequence[Line]]) -> list[Line]:
        found: list[Line] = []
        for row in rows:
            if len(row) > _MAX_PARTS or any(
                parse_label(x.text) or is_continuation_notice(x.text) for x in row
            ):
                break
            repeats = sum(len(line.text) for line in row if _key(line) in self.repeated)
            is_number = len(row) == 1 and _PAGE_NUMBER.fullmatch(row[0].text)
            if not is_number and 2 * repeats < sum(len(line.text) for line in row):
                break
            found += row
        return found


def _key(line: Line) -> _Key:
    return _DIGITS.sub("0", line.text), round(line.baseline / 4)


def _margin_rows(lines: Sequence[Line], page: Box) -> tuple[list[list[Line]], list[list[Line]]]:
    """The rows at the head and at the foot, each from the edge inward."""
    margin = _MARGIN_SHARE * page.height
    head = lines_to_rows(line for line in lines if line.box.y0 < page.y0 + margin)
    foot = lines_to_rows(line for line in lines if line.box.y1 > page.y1 - margin)
    return head[:_MAX_ROWS], foot[::-1][:_MAX_ROWS]
