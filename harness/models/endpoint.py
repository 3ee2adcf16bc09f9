"""Where a model's requests go, and with which key."""

import os
from urllib.parse import urlsplit

from harness.core.errors import InputError
from harness.core.model_settings import ModelSettings

_ANTHROPIC_URL = "https://api.anthropic.com"
_KEY_VARIABLES = {"anthropic": "ANTHROPIC_API_KEY", "openai": "OPENAI_API_KEY"}


def endpoint(model: ModelSettings) -> str:
    url = model.base_url
    if not url and model.provider == "anthropic":
        url = os.environ.get("ANTHROPIC_BASE_URL") or _ANTHROPIC_URL
    try:
        parts = urlsplit(url or "")
    except ValueError:
        parts = urlsplit("")
    if not url or parts.scheme not in ("http", "https") or not parts.hostname:
        raise InputError(f"The base_url of {model.id} must be an address such as http://localhost:8000/v1.")
    if parts.username or parts.password or parts.query:
        raise InputError(
            f"The base_url of {model.id} holds a password or a query, which reports would keep. "
            f"Put the key in {key_variable(model)}."
        )
    return url.rstrip("/")


def key_variable(model: ModelSettings) -> str:
    return model.api_key_env or _KEY_VARIABLES[model.provider]


def api_key(model: ModelSettings) -> str | None:
    """Read from the environment when it is needed, so that it is in no setting and no file."""
    key = os.environ.get(key_variable(model), "").strip()
    # A server of one's own usually asks for none.
    if not key and (model.provider == "anthropic" or model.api_key_env):
        raise InputError(
            f"{model.id} needs a key in {key_variable(model)}, which is not set. "
            "dry_run=true, cache.mode=replay and model=local need none."
        )
    return key or None
