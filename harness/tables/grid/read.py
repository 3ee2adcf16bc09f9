"""The steps of the grid builder, in order."""

import re
from collections.abc import Sequence

from harness.core.text import Word
from harness.tables.grid.reading import Piece, Reading


def read_grid(pieces: Sequence[Piece]) -> Reading:
    """One table from its pieces in reading order."""
    grid: list[list[str]] = []
    caption, notes = [], []
    for piece in pieces:
        lines: list[list[Word]] = []
        for word in sorted(piece.words, key=lambda w: w.baseline):
            if not lines or word.baseline - lines[-1][0].baseline > word.size / 2:
                lines.append([])
            lines[-1].append(word)
        phrased = []
        for line in lines:
            phrases: list[list[Word]] = []
            for word in sorted(line, key=lambda w: w.box.x0):
                if not phrases or word.box.x0 - phrases[-1][-1].box.x1 > 0.7 * word.size:
                    phrases.append([])
                phrases[-1].append(word)
            phrased.append([(p[0].box.x0, p[-1].box.x1, " ".join(w.text for w in p)) for p in phrases])
        while phrased and (len(phrased[0]) == 1 or re.match(r"(?i)tab(le|\.)", phrased[0][0][2])):
            caption += [p[2] for p in phrased.pop(0)]
        while phrased and len(phrased[-1]) == 1:
            notes.insert(0, phrased.pop()[0][2])
        if phrased:
            widest = max(phrased, key=len)
            for spans in phrased:
                row = [""] * len(widest)
                for x0, x1, text in spans:
                    overlaps = [min(x1, b) - max(x0, a) for a, b, _ in widest]
                    column = overlaps.index(max(overlaps))
                    row[column] = f"{row[column]} {text}".strip()
                grid.append(row)
    width = max(map(len, grid), default=0)
    grid = [row + [""] * (width - len(row)) for row in grid]
    return Reading(grid[0] if grid else [], grid[1:], " ".join(caption), " ".join(notes))
