"""XML and HTML, parsed with no entities and no network, and the text of their elements."""

import re
from collections.abc import Iterator
from html.entities import html5
from pathlib import Path

from lxml import etree

from harness.core.errors import InputError
from harness.corpus.limits import MAX_NESTING
from harness.corpus.text import decode, read_bytes

Element = etree._Element

_DECLARED_ENCODING = re.compile(rb"""(?:<\?xml[^>]*encoding|<meta[^>]*charset)\s*=\s*["']?([\w-]+)""", re.I)
_ENTITY = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(\w+;)", re.DOTALL)
_UNPRINTED = {
    "annotation", "annotation-xml", "alt-text", "long-desc", "object-id", "script", "style", "mphantom",
}  # fmt: skip
_OWN_LINE = {"br", "break", "p", "div", "li", "list-item", "def-item", "title", "fn", "tr", "row"}
_SPACED = {"td", "th", "entry", "label", "mspace"}
_SCRIPTS = {"msup": "^", "msub": "_", "msubsup": "_^"}
_TEX_BODY = re.compile(r"\\begin\{document\}(.*)\\end\{document\}", re.DOTALL)
_SNIFFED_BYTES = 2000


def _read(path: Path) -> str:
    data = read_bytes(path)
    declared = _DECLARED_ENCODING.search(data[:_SNIFFED_BYTES])
    legacy = declared[1].decode().lower() if declared else "cp1252"
    # Files re-saved on Windows keep their declaration, and those that say Latin-1 mean Windows-1252.
    return decode(data, path, "cp1252" if legacy.startswith(("utf", "iso-8859-1", "us-")) else legacy)


def _as_reference(entity: re.Match[str]) -> str:
    characters = html5.get(entity[1] or "")
    return "".join(f"&#{ord(character)};" for character in characters) if characters else entity[0]


def read_xml(path: Path) -> Element:
    """Standard names such as `&plusmn;` are understood, though the DTD that defines them is never read."""
    text = _ENTITY.sub(_as_reference, _read(path).lstrip())
    parser = etree.XMLParser(
        encoding="utf-8", resolve_entities=False, load_dtd=False, no_network=True, remove_comments=True
    )
    try:
        return etree.fromstring(text.encode(), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid XML ({error.msg})") from error


def parse_html(text: str, path: Path) -> Element:
    parser = etree.HTMLParser(encoding="utf-8", no_network=True, remove_comments=True, remove_pis=True)
    root = etree.fromstring(text.encode() if text.strip() else b"<html/>", parser)
    for error in parser.error_log:
        if error.level_name == "FATAL":  # the parser has dropped the rest of the file
            raise InputError(f"{path}, line {error.line}: the HTML cannot be read ({error.message.strip()})")
    return etree.Element("html") if root is None else root


def read_html(path: Path) -> Element:
    return parse_html(_read(path), path)


def tag_of(element: Element) -> str:
    """Without its namespace; empty for a processing instruction or an entity."""
    return re.sub(r".*[}:]", "", element.tag).lower() if isinstance(element.tag, str) else ""


def children(element: Element, *tags: str) -> list[Element]:
    return [child for child in element if tag_of(child) in tags]


def outermost(element: Element, *tags: str) -> Iterator[Element]:
    """The descendants with one of these tags that lie in no other such."""
    for child in element:
        if tag_of(child) in tags:
            yield child
        else:
            yield from outermost(child, *tags)


def whole_number(element: Element, name: str, path: Path, default: int | None = None) -> int:
    value = (element.get(name) or "").strip()
    if not value and default is not None:
        return default
    if not re.fullmatch(r"[-+]?\d{1,12}", value):
        raise InputError(
            f"{path}, line {element.sourceline}: {name} must be a whole number, not {value[:20]!r}"
        )
    return int(value)


def _script(mark: str, text: str) -> str:
    return f"{mark}{{{text.strip()}}}" if text.strip() else text


def _inline(element: Element, path: Path, depth: int) -> str:
    tag = tag_of(element)
    if isinstance(element, etree._Entity):
        raise InputError(f"{path}, line {element.sourceline}: the entity {element.text} is not expanded")
    if depth > MAX_NESTING:
        raise InputError(f"{path}, line {element.sourceline}: markup is nested over {MAX_NESTING} deep")
    if not tag or tag in _UNPRINTED or re.search(r"display:\s*none", element.get("style", "")):
        return ""
    if tag == "tex-math":
        body = _TEX_BODY.search(element.text or "")
        return (body[1] if body else element.text or "").strip().strip("$")
    if tag == "alternatives":  # one formula, given several times
        forms = sorted(element, key=lambda form: tag_of(form) == "tex-math")
        return next(filter(str.strip, (_inline(form, path, depth + 1) for form in forms)), "")
    parts = [_inline(child, path, depth + 1) for child in element]
    if tag in _SCRIPTS and parts:
        return parts[0] + "".join(map(_script, _SCRIPTS[tag], parts[1:]))
    if tag == "mfrac":
        return "/".join(parts)
    if tag == "mfenced":
        return (
            element.get("open", "(")
            + element.get("separators", ",")[:1].join(parts)
            + element.get("close", ")")
        )

    def flowed(text: str | None) -> str:
        is_math = "MathML" in element.tag and len(element)
        return "" if is_math else re.sub(r"[ \t\n]+", " ", text or "")

    text = flowed(element.text) + "".join(p + flowed(c.tail) for p, c in zip(parts, element, strict=True))
    if tag in ("sup", "sub"):
        return _script("^" if tag == "sup" else "_", text)
    return f"\n{text}\n" if tag in _OWN_LINE else f" {text} " if tag in _SPACED else text


def text_of(element: Element, path: Path) -> str:
    """What the element prints, with scripts as `^{...}` and `_{...}`, and its line breaks."""
    lines = (" ".join(line.split()) for line in _inline(element, path, 0).split("\n"))
    return "\n".join(filter(None, lines))
