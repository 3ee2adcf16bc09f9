"""CSV and its relatives. Every field stays text."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from harness.core.errors import InputError
from harness.corpus.limits import MAX_COLUMNS
from harness.corpus.text import read_text

_SEPARATORS = ("\t", ";", ",", "|")
_NAMED_SEPARATOR = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_SNIFFED_ROWS = 200
_MAX_LINES = 200_000
_MAX_SEPARATORS = 2_000_000
_PUNCTUATING = re.compile(r"(?<=\d),(?=\d)|[,;] ")
"""A decimal or thousands comma, or a comma or semicolon in a sentence."""


@dataclass(frozen=True)
class Row:
    line: int
    fields: list[str]

    @property
    def filled(self) -> list[str]:
        return [field for field in self.fields if field]


def _reader(text: str, separator: str) -> Any:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)


def _regularity(text: str, separator: str) -> float:
    """The share of rows that this separator cuts into the commonest number of fields above one."""
    widths: Counter[int] = Counter()
    try:
        widths.update(len(row) for row in islice(_reader(text, separator), _SNIFFED_ROWS) if any(row))
    except csv.Error:
        widths[1] += 1
    return max((count / widths.total() for width, count in widths.items() if width > 1), default=0)


def _separator(text: str, path: Path) -> str:
    if path.suffix.lower() == ".tsv" and "\t" in text:
        return "\t"
    scores = {separator: _regularity(text, separator) for separator in _SEPARATORS}
    best = [separator for separator, score in scores.items() if score == max(scores.values())]
    if not scores[best[0]]:
        return ","
    if len(best) > 1 and best[0] != "\t":
        bare = _PUNCTUATING.sub("", text)
        best = [separator for separator in best if separator in bare] or best
        if len(best) > 1:
            raise InputError(
                f"{path}, line 1: both {best[0]!r} and {best[1]!r} could separate the cells; "
                f"say which in a first line such as sep={best[0]}"
            )
    return best[0]


def read_rows(path: Path) -> list[Row]:
    """Blank rows included, with the space around each field removed."""
    text = read_text(path)
    if text.count("\n") > _MAX_LINES:
        raise InputError(f"{path}: the file has over {_MAX_LINES:,} lines")
    if max(map(text.count, _SEPARATORS)) > _MAX_SEPARATORS:
        raise InputError(f"{path}: the file has over {_MAX_SEPARATORS:,} fields")
    named = _NAMED_SEPARATOR.match(text)
    text = text[named.end() :] if named else text
    separator = named[1] if named else _separator(text, path)
    # Space after a closing quote is harmless, but the strict reader would stop at it.
    reader = _reader(re.sub(rf'(?<=[^"]") +(?={re.escape(separator)}|\n|\Z)', "", text), separator)
    first_line = 2 if named else 1
    rows, line = [], first_line
    try:
        for fields in reader:
            if any(fields[MAX_COLUMNS:]):
                raise InputError(f"{path}, line {line}: the row has over {MAX_COLUMNS} columns")
            rows.append(Row(line, [field.strip() for field in fields[:MAX_COLUMNS]]))
            line = reader.line_num + first_line
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: not valid CSV ({error}); check its quotes") from error
    return rows
