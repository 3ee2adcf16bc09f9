"""Finding the JSON object in what a model wrote."""

import json
import re
from collections.abc import Collection
from itertools import islice
from typing import Any

_LATEX = (
    "backslash|bar|because|begin|beta|bf|big[a-z]*|binom|blacktriangle[a-z]*|blacksquare|bm|boldsymbol|bot|breve"
    "|bullet|flat|footnotesize|forall|frac|frown|rangle|rbrace|rceil|rfloor|rho|right[a-z]*|rm|tan|tanh|tau"
    "|text[a-z]*|tfrac|therefore|theta|tilde|times|to|top|triangle[a-z]*|nabla|neg|neq|ngeq|nleq|nmid|notin"
)
# "\nu" and "\ne" may be a line break before a letter, so they count only where no word can be meant.
_ESCAPE = re.compile(
    rf'(?P<latex>\\(?:{_LATEX})(?![A-Za-z])|\\[bf](?=[a-z])|\\n[ue](?![A-Za-z.]))|\\["\\/bfnrt]|\\u[0-9a-fA-F]{{4}}|\\'
)
_OPENING = re.compile(r'\{\s*["}]')
_TRAILING_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+")|,\s*(?=[\]}])')
_SURROGATE = re.compile("[\ud800-\udfff]")
_MAX_OPENINGS = 200


class Number(str):
    """A JSON number as it was written, so that `1.10` keeps its zero."""


def find_object(text: str, keys: Collection[str], *, numbers_as_text: bool = False) -> dict[str, Any] | None:
    """The last whole object that has one of `keys`: bare, fenced or amid prose.

    Lone backslashes, as in LaTeX, and trailing commas are mended. An object that is cut off is not found.
    """
    number = Number if numbers_as_text else None
    decoder = json.JSONDecoder(strict=False, parse_int=number, parse_float=number, parse_constant=Number)
    mended = _ESCAPE.sub(lambda match: "\\" * (match[0] == "\\" or bool(match["latex"])) + match[0], text)
    found, end = None, 0
    for opening in islice(_OPENING.finditer(mended), _MAX_OPENINGS):
        if opening.start() < end:
            continue
        rest = mended[opening.start() :]
        for candidate in (rest, None):
            try:
                value, length = decoder.raw_decode(candidate or _TRAILING_COMMA.sub(_drop_comma, rest))
                usable = not value.keys().isdisjoint(keys)
                found, end = (_whole_characters(value), opening.start() + length) if usable else (found, end)
            except (ValueError, RecursionError):
                continue
            break
    return found


def _drop_comma(match: re.Match[str]) -> str:
    return match[1] or " " * len(match[0])


def _whole_characters(value: Any) -> Any:
    """Half of a surrogate pair cannot be written to a file."""
    if isinstance(value, dict):
        return {key: _whole_characters(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_whole_characters(item) for item in value]
    return _SURROGATE.sub("\ufffd", value) if type(value) is str else value
