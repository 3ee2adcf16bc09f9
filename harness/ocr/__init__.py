"""Pixels to words and rules, with the recogniser whose weights ship in rapidocr's wheel."""

from harness.ocr.read import Print, read_image

__all__ = ["Print", "read_image"]
