"""Whether a body with no caption is a table, and not a title block, list, equation or chart."""

import re

from harness.tables.locate.body import Body

_MAX_PICTURE_SHARE = 0.15
_MIN_NUMERIC_SHARE = 0.3
_MIN_FILL = 0.5
"""The share of the columns that a typical row has text in."""
_EQUATION = re.compile(r"[=∑∫∏∂√≡∈]")
_MAX_EQUATION_SHARE = 0.12
_MAX_MARKS_PER_CELL = 0.5
"""Bars, markers and other drawn marks for each piece of text."""


def is_table(body: Body, *, strict: bool) -> bool:
    """`strict` is for a document that captions its tables, where one with no caption is seldom meant as one."""
    rows, columns = len(body.split_rows), len(body.alleys) + 1
    if rows < 2 or columns < 2 or is_chart(body):
        return False
    numeric = body.numeric_share >= _MIN_NUMERIC_SHARE
    if body.dividers and body.rules > 2:
        return True
    if sum(bool(_EQUATION.search(line.text)) for line in body.lines) > _MAX_EQUATION_SHARE * len(body.lines):
        return False
    if body.rules > 2:
        return rows > 2 and (numeric or columns > 2 or not strict)
    filled = sum(map(len, body.split_rows)) / (rows * columns)
    regular = filled >= _MIN_FILL and 2 * rows > len(body.rows)
    return regular and numeric and rows >= (5 if strict else 3) and columns > 2


def is_chart(body: Body) -> bool:
    if body.picture_share > _MAX_PICTURE_SHARE:
        return True
    drawing = body.sheet.drawing
    marks = sum(body.box.holds_centre(shape) for shape in drawing.shapes)
    return marks > _MAX_MARKS_PER_CELL * len(body.lines)
