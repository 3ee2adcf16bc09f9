"""The text layer as words."""

from itertools import groupby
from typing import Any

import pymupdf

from harness.core.geometry import Box
from harness.core.text import Word

_BOLD, _ITALIC = 16, 2
_ASCENT, _DESCENT = 0.78, 0.22


def read_words(native: Any, matrix: Any) -> list[Word]:
    """The words that `matrix` sets upright."""
    a, b, c, d, e, f = matrix
    words = []
    for block in native.get_text("rawdict", flags=pymupdf.TEXT_MEDIABOX_CLIP)["blocks"]:
        for line in block.get("lines", ()):
            if line["dir"][0] * a + line["dir"][1] * c < 0.9:
                continue
            chars = [(char, span) for span in line["spans"] for char in span["chars"]]
            for blank, group in groupby(chars, lambda pair: pair[0]["c"].isspace()):
                if blank:
                    continue
                run = list(group)
                first, span = run[0]
                xs = [ch["bbox"][i] * a + ch["bbox"][i + 1] * c + e for ch, _ in run for i in (0, 2)]
                y, size = first["origin"][0] * b + first["origin"][1] * d + f, span["size"]
                box = Box(min(xs), y - _ASCENT * size, max(xs), y + _DESCENT * size)
                text = "".join(char["c"] for char, _ in run)
                flags = span["flags"]
                words.append(Word(text, box, size, y, bool(flags & _BOLD), bool(flags & _ITALIC)))
    return words
