"""What the service does to an image before the model sees it."""

from bisect import bisect_left
from math import ceil

from harness.core.model_settings import ImageLimits


def patches(width: int, height: int, limits: ImageLimits) -> int:
    """The tokens of an image that is not shrunk."""
    return ceil(width / limits.patch) * ceil(height / limits.patch)


def fits(width: int, height: int, limits: ImageLimits) -> bool:
    within_tokens = limits.max_tokens is None or patches(width, height, limits) <= limits.max_tokens
    return within_tokens and max(width, height) <= limits.max_edge


def delivered_size(width: int, height: int, limits: ImageLimits) -> tuple[int, int]:
    """The largest size of the same shape that meets the limits."""
    long = max(width, height)

    def scaled(edge: int) -> tuple[int, int]:
        return max(1, round(width * edge / long)), max(1, round(height * edge / long))

    return scaled(bisect_left(range(1, long + 1), True, key=lambda edge: not fits(*scaled(edge), limits)))


def image_tokens(width: int, height: int, limits: ImageLimits) -> int:
    return patches(*delivered_size(width, height, limits), limits)
