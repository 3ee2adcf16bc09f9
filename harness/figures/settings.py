"""The `figures` block of the config."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge, Gt, Le


@dataclass(frozen=True, kw_only=True)
class FigureSettings:
    """Distances are in points."""

    panel_gap: Annotated[float, Ge(0)] = 80.0
    """The widest blank between two panels of a captioned figure, or between it and its caption."""
    label_gap: Annotated[float, Ge(0)] = 14.0
    """The widest blank between a figure and text that belongs to it."""
    uncaptioned: bool = True
    """Whether art with no caption counts. The next three filter it."""
    min_side: Annotated[float, Ge(0)] = 50.0
    min_area: Annotated[float, Ge(0), Le(1)] = 0.03
    """As a share of the page."""
    max_aspect: Annotated[float, Ge(1)] = 5.0
    """The long side over the short one."""
    margin: Annotated[float, Ge(0)] = 1.0
    """Paper left around the ink."""
    min_iou: Annotated[float, Gt(0), Le(1)] = 0.8
    """The overlap at which a found box matches a true one."""
    dpi: Annotated[int, Ge(36), Le(2400)] = 150
    """Of the saved images."""
