"""LaTeX, as far as table cells use it, to Unicode. Scripts keep their `^{...}` and `_{...}`."""

import re
import unicodedata

_SYMBOLS = {
    "pm": "±", "mp": "∓", "times": "×", "div": "÷", "cdot": "·", "bullet": "•", "ast": "*", "star": "*",
    "le": "≤", "leq": "≤", "leqslant": "≤", "ge": "≥", "geq": "≥", "geqslant": "≥", "lt": "<", "gt": ">",
    "ll": "≪", "gg": "≫", "ne": "≠", "neq": "≠", "approx": "≈", "sim": "~", "simeq": "≃", "equiv": "≡",
    "propto": "∝", "infty": "∞", "partial": "∂", "nabla": "∇", "sum": "∑", "prod": "∏", "int": "∫",
    "sqrt": "√", "surd": "√", "in": "∈", "cap": "∩", "cup": "∪", "subset": "⊂", "wedge": "∧", "vee": "∨",
    "perp": "⊥", "parallel": "∥", "mid": "|", "langle": "⟨", "rangle": "⟩", "ell": "l", "hbar": "ħ",
    "dagger": "†", "dag": "†", "ddagger": "‡", "ddag": "‡", "S": "§", "P": "¶", "prime": "'",
    "circ": "°", "degree": "°", "permil": "‰", "AA": "Å", "checkmark": "✓", "odot": "⊙", "oplus": "⊕",
    "to": "→", "rightarrow": "→", "leftarrow": "←", "leftrightarrow": "↔", "Rightarrow": "⇒",
    "uparrow": "↑", "downarrow": "↓", "dots": "...", "ldots": "...", "cdots": "...", "minus": "-",
    "endash": "-", "emdash": "-", "less": "<", "greater": ">", "pounds": "£", "euro": "€",
    "registered": "®", "trademark": "™", "quad": " ", "qquad": " ", "newline": " ",
}  # fmt: skip
_ACCENTS = {"bar": "\u0304", "overline": "\u0304", "hat": "\u0302", "tilde": "\u0303", "dot": "\u0307"}
_STYLE = re.compile(r"(math|text)?(rm|bf|it|sf|tt|sc|cal|bb|normal)|text|emph|bm|boldsymbol|left|right|mbox")
_STYLE_ALIASES = {"operatorname": "", "underline": "", "textsuperscript": "^", "textsubscript": "_"}
_COMMAND = re.compile(r"\\([A-Za-z]+)")
_ACCENTED = re.compile(rf"\\({'|'.join(_ACCENTS)})\s*\{{\s*(\\[A-Za-z]+|\w)\s*\}}")
_FRACTION = re.compile(r"\\[dt]?frac\s*\{([^{}]*)\}\s*\{([^{}]*)\}")
_DOLLARS = re.compile(r"(?<!\\)\$([^$]+)(?<!\\)\$")
_SURELY_MATH = re.compile(r".*[\\^_].*|[<>=+−*-]+", re.DOTALL)


def _symbol(name: str) -> str:
    if name in _STYLE_ALIASES or _STYLE.fullmatch(name):
        return _STYLE_ALIASES.get(name, "")
    bare = re.sub(r"^(text|var|up(?!arrow|silon))", "", name) or name
    if bare in _SYMBOLS:
        return _SYMBOLS[bare]
    case = "CAPITAL" if bare[0].isupper() else "SMALL"
    try:
        return unicodedata.lookup(f"GREEK {case} LETTER {bare.upper().replace('LAMBDA', 'LAMDA')}")
    except KeyError:
        return name  # \log and \max print their names, and an unknown command must not vanish


def _without_dollars(match: re.Match[str]) -> str:
    """`$x$` is mathematics, but `$5-$10` and `US$/A$` are money."""
    before, after = match.string[: match.start()][-1:], match.string[match.end() :][:1]
    inner = match[1]
    stands_alone = inner == inner.strip() and not before.isalnum() and not after.isdigit()
    return inner if stands_alone or _SURELY_MATH.fullmatch(inner) else match[0]


def latex_to_unicode(text: str) -> str:
    text = _DOLLARS.sub(_without_dollars, text)
    if "\\" not in text:
        return text
    text = re.sub(r"\\[\\,;:! ]", " ", text)
    text = _ACCENTED.sub(lambda match: match[2] + _ACCENTS[match[1]], text)
    text = _FRACTION.sub(r" \1/\2 ", text)
    text = _COMMAND.sub(lambda match: _symbol(match[1]), text)
    return re.sub(r"\\[()\[\]]|\\(?=[%&#$_{}])", "", text)
