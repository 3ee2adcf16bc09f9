"""A region of a page as the images that a model is sent."""

from collections.abc import Sequence
from dataclasses import replace

from harness.core.errors import DocumentError
from harness.core.geometry import Box, Region
from harness.core.model import Image
from harness.core.model_settings import ImageLimits
from harness.models.limits import delivered_size
from harness.models.providers import edge_allowed
from harness.pdf.document import Pdf
from harness.pdf.page import Page
from harness.pdf.pixels import encode_png
from harness.tables.crops import Crop, Strip
from harness.tables.strips import RenderSettings, plan_strips


def render_table_region(
    page: object,
    bbox: Sequence[float],
    *,
    dpi_floor: int = 150,
    dpi_cap: int = 300,
    strip_dpi_threshold: int = 200,
    overlap_frac: float = 0.15,
    strips: str = "square",
    dpi: int | None = None,
    max_edge: int = 1568,
    max_image_tokens: int | None = 1568,
) -> list[tuple[bytes, str]]:
    """A box of a PyMuPDF page, as displayed, as (PNG bytes, "image/png") from top to bottom."""
    if strips not in ("square", "fit", "none"):
        raise ValueError(f"strips must be square, fit or none, not {strips!r}")
    settings = RenderSettings(
        dpi=dpi,
        dpi_floor=dpi_floor,
        dpi_cap=dpi_cap,
        strip_dpi_threshold=strip_dpi_threshold,
        overlap_frac=overlap_frac,
        strips=strips,  # type: ignore[arg-type]
    )
    ours = Page.of(page)
    box = Box(*bbox).clip(ours.box)
    if box.is_empty:
        raise ValueError(f"{tuple(bbox)} holds no part of the page {tuple(ours.box)}")
    rendered = _render(ours, box, settings, ImageLimits(max_edge=max_edge, max_tokens=max_image_tokens))
    return [(strip.image.data, strip.image.media_type) for strip in rendered]


def render_crop(pdf: Pdf, region: Region, settings: RenderSettings, limits: ImageLimits) -> Crop:
    page, box = pdf.upright(region)
    box = box.clip(page.box)
    if box.is_empty:
        raise DocumentError(f"the box {list(region.bbox.rounded())} is not on page {region.page_num}")
    return Crop(region, _render(page, box, settings, limits))


def render_crops(pdf: Pdf, regions: Sequence[Region], settings: RenderSettings, limits: ImageLimits) -> list[Crop]:
    """The pieces of one table, which go in one request. Many images must each be smaller."""
    crops = [render_crop(pdf, region, settings, limits) for region in regions]
    images = [strip.image for crop in crops for strip in crop.strips]
    edge = edge_allowed(len(images))
    if edge < limits.max_edge and any(max(image.width, image.height) > edge for image in images):
        return render_crops(pdf, regions, settings, replace(limits, max_edge=edge))
    return crops


def _render(page: Page, box: Box, settings: RenderSettings, limits: ImageLimits) -> tuple[Strip, ...]:
    strips = []
    for part, dpi in plan_strips(box, settings, limits, lambda dpi: page.render(box, dpi)):
        pixels = page.render(part, dpi, colour=settings.colour)
        height, width = pixels.shape[:2]
        shrink = max(delivered_size(width, height, limits)) / max(width, height)
        strips.append(Strip(Image(encode_png(pixels), width, height, dpi), part, round(dpi * shrink, 1)))
    return tuple(strips)
