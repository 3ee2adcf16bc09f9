"""`model=local`: PyMuPDF's layout model, the text layer or OCR, and our own table and figure finders."""

from harness.layout.local.read import read_locally

__all__ = ["read_locally"]
