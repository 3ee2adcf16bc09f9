"""The steps of the grid builder, in order."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from harness.tables.grid.columns import column_extents, find_gutters, place
from harness.tables.grid.depth import header_depth
from harness.tables.grid.frame import frame
from harness.tables.grid.header import name_columns
from harness.tables.grid.isolate import isolate
from harness.tables.grid.join import Part, adds_columns, join_below, join_beside, repeated_lines
from harness.tables.grid.leaders import split_leaders
from harness.tables.grid.phrases import Line, words_to_phrases
from harness.tables.grid.reading import Piece, Reading, Strain
from harness.tables.grid.rows import read_rows
from harness.tables.grid.ruling import Ruling
from harness.tables.grid.text import conventional

_MIN_CONFIDENCE = 0.8  # of a word that OCR is sure of


def read_grid(pieces: Sequence[Piece]) -> Reading:
    """One table from its pieces in reading order."""
    whole: Part | None = None
    captions, footnotes = [], []
    unsure: set[str] = set()
    for piece in pieces:
        words, dotted = split_leaders([word for word in piece.words if word.text and word.size > 0])
        if not words:
            continue
        ruling = Ruling.of([*piece.rules, *dotted], words, em=median(word.size for word in words))
        framed = frame(isolate(words_to_phrases(words, ruling), ruling), ruling)
        captions.append(framed.caption)
        footnotes.append(framed.footnotes)
        if framed.lines:
            words = [word for line in framed.lines for phrase in line for word in phrase.words]
            unsure |= {conventional(w.text) for w in words if w.garbled or w.confidence < _MIN_CONFIDENCE}
            em = median(word.size for word in words)
            whole = _add_piece(whole, framed.lines, replace(ruling, em=em))
    caption, notes = next(filter(None, captions), ""), " ".join(dict.fromkeys(filter(None, footnotes)))
    if not whole:
        return Reading(caption=caption, footnotes=notes)
    headers, *rows = ([conventional(text) for text in row] for row in (whole.headers, *whole.rows))
    return Reading(headers, rows, caption, notes, strain=whole.strain, unsure=frozenset(unsure))


def _add_piece(whole: Part | None, lines: Sequence[Line], ruling: Ruling) -> Part:
    depth = header_depth(lines, ruling)
    part = _read_part(lines, depth, ruling)
    if not whole:
        return part
    if adds_columns(whole, part):
        return join_beside(whole, part)
    repeated = repeated_lines(lines, whole.headers)
    # A header that is mostly repeated may still differ in a line, such as one that says "continued".
    differs = 0 < repeated == depth - 1 and not any(phrase.is_value for phrase in lines[repeated])
    if repeated != depth and not differs:
        part = _read_part(lines, repeated, ruling)
    return join_below(whole, part)


def _read_part(lines: Sequence[Line], depth: int, ruling: Ruling) -> Part:
    gutters = find_gutters(lines, depth, ruling)
    entries = place(lines, gutters, ruling.em)
    extents = column_extents(entries, gutters)
    headers, guessed = name_columns(entries[:depth], extents, ruling)
    rows, strain = read_rows(entries[depth:], extents, ruling)
    return Part(headers, rows, extents, strain + Strain(guessed_spans=guessed, pieces=1))
