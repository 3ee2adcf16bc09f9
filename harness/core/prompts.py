"""Prompt text and reply schemas, which live in files."""

import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from harness.core.errors import InputError
from harness.core.files import bundled

_SLOT = re.compile(r"\{\{([a-z_]+(?:/[a-z_]+)?)\}\}")


@dataclass(frozen=True, kw_only=True)
class PromptSettings:
    name: str = "full"
    text_layer: bool = True
    """Whether the PDF's own text is sent with the images."""
    file: str | None = None
    """A user's own prompt, in place of `prompts/<task>/<name>.md`."""


def load_prompt(settings: PromptSettings, task: str, **values: str) -> str:
    """The prompt, with each `{{name}}` filled from `values` and each `{{folder/name}}` from that file."""
    path = Path(settings.file) if settings.file else bundled("prompts") / task / f"{settings.name}.md"
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise InputError(f"The prompt {path} cannot be read as UTF-8 text: {error}") from error

    def fill(slot: re.Match[str]) -> str:
        folder, _, name = slot[1].rpartition("/")
        return (
            load_prompt(PromptSettings(name=name), folder, **values) if folder else values.get(name, slot[0])
        )

    return _SLOT.sub(fill, text).strip()


@cache
def load_reply_schema(task: str, name: str = "reply") -> dict[str, Any]:
    schema: dict[str, Any] = json.loads((bundled("prompts") / task / f"{name}.schema.json").read_bytes())
    return schema
