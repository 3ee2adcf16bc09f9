"""Straightening a scan that was fed in askew."""

from typing import cast

import cv2
import numpy as np

from harness.ocr.ink import INK_LEVEL
from harness.pdf.pixels import Pixels

_ANGLES = np.radians(np.arange(-30, 31) / 10)
_MAX_POINTS = 20_000
_MIN_GAIN = 1.08  # in sharpness, for a turn to be worth its blur
_MIN_WIDTH_EMS = 10  # a narrower image shows no slope


def straighten(ink: Pixels, em: float) -> Pixels:
    """The ink turned about its centre by up to three degrees, so that its lines are level."""
    height, width = ink.shape
    ys, xs = np.nonzero(ink >= INK_LEVEL)
    if width < _MIN_WIDTH_EMS * em or not ys.size:
        return ink
    chosen = np.random.default_rng(0).integers(ys.size, size=_MAX_POINTS)
    ys, xs = ys[chosen] + width, xs[chosen]
    sharpness = np.array([_sharpness(ys - xs * np.tan(angle), em) for angle in _ANGLES])
    if sharpness.max() < _MIN_GAIN * sharpness[len(_ANGLES) // 2]:
        return ink
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), float(np.degrees(_ANGLES[sharpness.argmax()])), 1)
    return cast(Pixels, cv2.warpAffine(ink, turn, (width, height), flags=cv2.INTER_CUBIC))


def _sharpness(heights: np.ndarray, em: float) -> float:
    """Greatest when the ink gathers in few rows."""
    rows = np.bincount((heights / max(1, round(em / 8))).astype(np.intp))
    return float(rows @ rows)
