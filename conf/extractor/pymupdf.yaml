# PyMuPDF's table finder in its most accurate mode.
name: pymupdf
