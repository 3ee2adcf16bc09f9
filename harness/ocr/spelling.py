"""Correcting what the network read by the size and place of each character's ink, which it does not keep."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from harness.core.geometry import Box

# In ems.
_MIN_RAISE, _MIN_DROP = 0.24, 0.12  # of a script's foot from the baseline
_MAX_SUBSCRIPT_TOP = 0.47
_MIN_CAPITAL_HEIGHT = 0.65
_MIN_CHI_HEIGHT = 0.58
_MIN_SIGN_RAISE = 0.48  # of the middle of a sign in a superscript
_MIN_MARK_TOP = 0.8  # of a raised dagger
_MAX_HANGING_TOP = 0.35  # of a subscript whose letter has a tail anyway
_MAX_STROKE = 0.18
_MIN_DASH_WIDTH = 0.42  # wider than a hyphen
_MAX_BULLET_HEIGHT = 0.45
_MIN_BAR_HEIGHT = 0.88

_SURE = 0.95  # a confidence that the ink does not overrule

_SAME_IN_BOTH_CASES = frozenset("cosvwxz")
_ALWAYS_RAISED = frozenset("°'\"’‘“”′″`^®™º")
_LOOKALIKES = {
    "十": "+",
    "一": "–",
    "士": "±",
    "土": "±",
    "王": "±",
    "入": "λ",
    "〈": "<",
    "〉": ">",
    "。": "°",
    "、": ",",
}
"""The network also knows Chinese, and these stand for signs when they stand among no other Chinese."""
_HAN = re.compile("[\u4e00-\u9fff]")
_SCRIPT_FORMS = {"<super>": "^", "<sub>": "_"}
_CHI_SQUARED = re.compile(r"(?<![A-Za-z0-9])x(?=\^\{2\})")
_O_IN_NUMBER = re.compile(r"(?<![A-Za-z{])[Oo](?=\.\d)|(?<=\d\.)[Oo](?=\d)")


@dataclass(frozen=True)
class Glyph:
    text: str
    box: Box
    confidence: float
    after_space: bool


def is_chinese(glyphs: Sequence[Glyph]) -> bool:
    return any(_HAN.match(glyph.text) and glyph.text not in _LOOKALIKES for glyph in glyphs)


def spell(glyphs: Sequence[Glyph], baseline: float, size: float, *, chinese: bool) -> str:
    """One word, with its scripts written inline."""
    marks = [_script_mark(glyph, baseline, size) for glyph in glyphs]
    for index, glyph in enumerate(glyphs):
        # A sign or a bracket says too little by its own height, and goes with the script that it touches.
        before, after = marks[index - 1] if index else "", marks[index + 1 : index + 2]
        raised = baseline - glyph.box.mid_y > _MIN_SIGN_RAISE * size
        between = glyph.text == "," and [before, *after] == ["^", "^"]
        if between or (glyph.text in "-−–+()" and raised and "^" in (before, *after)):
            marks[index] = "^"
        elif _is_inside_word(glyphs, index) and not before and after == [""]:
            marks[index] = ""  # Only part of its ink was given to it.
    text = ""
    for mark, run in groupby(zip(marks, glyphs, strict=True), lambda pair: pair[0]):
        letters = "".join(_letter(glyph, size, chinese=chinese, script=bool(mark)) for _, glyph in run)
        text += f"{mark}{{{letters}}}" if mark else letters
    # The network knows no chi, which hangs below the line as no x does.
    if any(glyph.text == "x" and glyph.box.height >= _MIN_CHI_HEIGHT * size for glyph in glyphs):
        text = _CHI_SQUARED.sub("χ", text)
    return _O_IN_NUMBER.sub("0", text)


def _is_inside_word(glyphs: Sequence[Glyph], index: int) -> bool:
    return 0 < index < len(glyphs) - 1 and all(
        glyph.text.islower() for glyph in glyphs[index - 1 : index + 2]
    )


def _script_mark(glyph: Glyph, baseline: float, size: float) -> str:
    if glyph.text in _ALWAYS_RAISED:
        return ""
    if form := _SCRIPT_FORMS.get(unicodedata.decomposition(glyph.text[0]).partition(" ")[0]):
        return form
    foot, top = (baseline - glyph.box.y1) / size, (baseline - glyph.box.y0) / size
    if glyph.text in "†‡§¶#":
        return "^" if foot > 0 and top > _MIN_MARK_TOP else ""
    if not glyph.text.isalnum() or _HAN.match(glyph.text):
        return ""
    if foot >= _MIN_RAISE:
        return "^"
    hangs = glyph.text.islower() and glyph.text not in "acehikmnorstuvwx"
    return "_" if foot <= -_MIN_DROP and top <= (_MAX_HANGING_TOP if hangs else _MAX_SUBSCRIPT_TOP) else ""


def _letter(glyph: Glyph, size: float, *, chinese: bool, script: bool) -> str:
    text, height = glyph.text, glyph.box.height / size
    if text not in _ALWAYS_RAISED:
        text = unicodedata.normalize("NFKC", text if chinese else _LOOKALIKES.get(text, text))
    if script:
        return text
    if text in _SAME_IN_BOTH_CASES:
        return text.upper() if height >= _MIN_CAPITAL_HEIGHT and glyph.confidence < _SURE else text
    if text == "-" and glyph.box.width >= _MIN_DASH_WIDTH * size and height < _MAX_STROKE:
        return "–"
    if text == "●" and height <= _MAX_BULLET_HEIGHT:
        return "•"
    return (
        "|" if text in "Il" and height >= _MIN_BAR_HEIGHT and glyph.box.width < _MAX_STROKE * size else text
    )
