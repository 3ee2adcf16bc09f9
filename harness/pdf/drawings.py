"""What is drawn on a page besides its text."""

from dataclasses import dataclass
from typing import Any, Literal

import pymupdf

from harness.core.geometry import Box
from harness.core.text import Rule

_MAX_RULE_THICKNESS = 2.5


@dataclass(frozen=True, slots=True)
class Graphic:
    kind: Literal["stroke", "fill", "image"]
    box: Box


_KINDS: dict[str, Literal["stroke", "fill", "image"]] = {
    "stroke-path": "stroke",
    "fill-path": "fill",
    "fill-shade": "fill",
    "fill-image": "image",
    "fill-imgmask": "image",
}


def read_graphics(native: Any, matrix: Any) -> list[Graphic]:
    return [
        Graphic(_KINDS[kind], Box(*(pymupdf.Rect(box) * matrix)))
        for kind, box in native.get_bboxlog()
        if kind in _KINDS
    ]


def read_rules(native: Any, matrix: Any) -> list[Rule]:
    rules = []
    for path in native.get_cdrawings():
        for item in path["items"]:
            if item[0] in ("l", "re"):
                box = Box(*(pymupdf.Rect(*item[1:3] if item[0] == "l" else item[1]).normalize() * matrix))
                if min(box.width, box.height) <= _MAX_RULE_THICKNESS < max(box.width, box.height):
                    rules.append(Rule(box))
    return rules
