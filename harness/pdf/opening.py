"""A file as an open PyMuPDF document, or the reason why it cannot be one."""

import io
import warnings
from pathlib import Path
from typing import Any

import pymupdf
from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

from harness.core.errors import DocumentError
from harness.pdf.pixels import MAX_PIXELS

MAX_FILE_BYTES = 2**30
MAX_PAGES = 5000

_HEAD_BYTES = 4096
_TAIL_BYTES = 2**16
_IMAGE_FORMATS = ("PNG", "JPEG", "TIFF", "WEBP", "BMP", "GIF")
_WEB_PAGE_MARKS = (b"<!doctype html", b"<html", b"<head", b"<body", b"<script")

# MuPDF prints what it repairs to standard output, where it would break a progress bar or a protocol.
pymupdf.TOOLS.mupdf_display_errors(False)


def open_document(path: Path) -> Any:
    """A PDF as it is; an image as a PDF whose pages have one point for each pixel."""
    try:
        size = path.stat().st_size
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
            file.seek(max(size - _TAIL_BYTES, 0))
            tail = file.read(_TAIL_BYTES)
    except OSError as error:
        raise DocumentError(f"{path.name} cannot be read: {error.strerror}") from error
    if not size:
        raise DocumentError(f"{path.name} is empty (0 bytes)")
    if size > MAX_FILE_BYTES:
        raise DocumentError(
            f"{path.name} is {size / 2**20:,.0f} MiB; the limit is {MAX_FILE_BYTES // 2**20:,} MiB"
        )
    if b"%PDF-" in head:
        return _open_pdf(path, tail)
    if any(mark in head.lower().replace(b"\0", b"") for mark in _WEB_PAGE_MARKS):
        raise DocumentError(f"{path.name} is a web page (HTML), not a PDF; download the PDF again")
    return _open_image(path)


def _open_pdf(path: Path, tail: bytes) -> Any:
    # MuPDF mends a file that was cut off, and would hand back some of its pages as if they were all.
    _, end, after = tail.rpartition(b"%%EOF")
    unfinished = not end or b" obj" in after
    truncated = DocumentError(
        f"{path.name} is truncated: the file stops before the PDF's end; download it again"
    )
    try:
        # MuPDF takes names in UTF-8 alone, which a file from an old archive need not have.
        source = {"filename": path} if str(path).isascii() else {"stream": path.read_bytes()}
        native = pymupdf.open(filetype="pdf", **source)
        pages = 0 if native.needs_pass else len(native)
    except Exception as error:
        raise truncated if unfinished else DocumentError(f"{path.name} is damaged: {error}") from error
    if unfinished and native.is_repaired:
        refusal = truncated
    elif native.needs_pass:
        refusal = DocumentError(f"{path.name} is protected by a password; save a copy without one")
    elif not pages:
        refusal = DocumentError(f"{path.name} is damaged: it has no pages")
    elif pages > MAX_PAGES:
        refusal = _too_many_pages(path, pages)
    else:
        return native
    native.close()
    raise refusal


def _too_many_pages(path: Path, pages: int) -> DocumentError:
    return DocumentError(f"{path.name} has {pages:,} pages; the limit is {MAX_PAGES:,}")


def _open_image(path: Path) -> Any:
    too_large = DocumentError(f"{path.name} has more pixels than the limit of {MAX_PIXELS:,}")
    native = pymupdf.open()
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(path, formats=_IMAGE_FORMATS) as image,
        ):
            if (pages := getattr(image, "n_frames", 1)) > MAX_PAGES:
                raise _too_many_pages(path, pages)
            for frame in ImageSequence.Iterator(image) if image.format == "TIFF" else [image]:
                if frame.width * frame.height > MAX_PIXELS:
                    raise too_large
                _add_page(native, ImageOps.exif_transpose(frame))
    except Image.DecompressionBombError as error:
        raise too_large from error
    except UnidentifiedImageError as error:
        raise DocumentError(f"{path.name} is not a PDF or a page image") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise DocumentError(f"{path.name} is a damaged image: {error}") from error
    return native


def _add_page(native: Any, image: Image.Image) -> None:
    if image.mode not in ("1", "L", "P", "RGB", "RGBA", "I;16"):
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    png = io.BytesIO()
    image.save(png, "PNG", compress_level=1)
    page = native.new_page(width=image.width, height=image.height)
    page.insert_image(page.rect, stream=png.getvalue())
