"""How a task shows one item: a list of panels that the HTML report knows how to draw."""

from dataclasses import dataclass
from typing import Literal

from harness.core.geometry import Box


@dataclass(frozen=True)
class Overlay:
    box: Box
    """In points on the displayed page."""
    role: Literal["found", "truth", "part", "wrong"]
    label: str = ""


@dataclass(frozen=True)
class PagePanel:
    """A page of the document with boxes on it. The report renders the page."""

    title: str
    page_num: int
    overlays: tuple[Overlay, ...] = ()


@dataclass(frozen=True)
class Picture:
    path: str
    """As `Context.save` returned it."""
    caption: str = ""


@dataclass(frozen=True)
class PicturesPanel:
    title: str
    pictures: tuple[Picture, ...]


@dataclass(frozen=True)
class GridPanel:
    title: str
    rows: tuple[tuple[str, ...], ...]
    header_rows: int = 1
    marked: tuple[tuple[int, int], ...] = ()
    """The (row, column) in `rows` of each wrong cell."""


@dataclass(frozen=True)
class TextPanel:
    title: str
    text: str
    folded: bool = False


Panel = PagePanel | PicturesPanel | GridPanel | TextPanel
View = tuple[Panel, ...]
