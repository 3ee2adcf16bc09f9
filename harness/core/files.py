"""Writing files safely, and finding those that ship with the package."""

import os
import re
import uuid
from pathlib import Path

from harness.core.hashing import digest

_PACKAGE = Path(__file__).resolve().parent.parent
_UNSAFE = re.compile(r"[^\w.,=+@() -]")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_MAX_NAME_BYTES = 100


def bundled(folder: str) -> Path:
    """`conf`, `prompts` or `corpus`: inside the package in a wheel, beside it in a checkout."""
    packaged = _PACKAGE / "bundled" / folder
    return packaged if packaged.is_dir() else _PACKAGE.parent / folder


def safe_name(name: str) -> str:
    """`name` as one path component on any system. A changed name gains a hash, so two never merge."""
    safe = _UNSAFE.sub("_", name).encode()[:_MAX_NAME_BYTES].decode(errors="ignore").strip(". ")
    if _WINDOWS_DEVICE.match(safe):
        safe = f"_{safe}"
    return name if name and safe == name else f"{safe or '_'}-{digest(name)[:8]}"


def write_atomically(path: Path, content: str | bytes) -> Path:
    """A reader, even after a kill, sees the old file or the whole new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        partial.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    return path


def relative_path(path: Path, folder: Path) -> str:
    """How a file in `folder` names `path`: with forward slashes, and absolute on another Windows drive."""
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:
        return path.resolve().as_posix()
