"""Choosing a provider. Each SDK takes seconds to import, so none is imported until it is called."""

from importlib.util import find_spec

from harness.core.errors import InputError, MissingExtraError
from harness.core.model import Model, Request
from harness.core.model_settings import ModelSettings
from harness.models.endpoint import api_key, endpoint

_MAX_REQUEST_BYTES = 32_000_000
_MAX_IMAGE_BYTES = 10_000_000
_MAX_EDGE, _MAX_EDGE_OF_MANY, _MANY_IMAGES = 8000, 2000, 20
_BASE64_GROWTH = 4 / 3
_ENVELOPE_BYTES = 10_000


def connect(model: ModelSettings) -> Model:
    if model.provider == "anthropic":
        from harness.models.claude import Claude

        return Claude(model)
    from harness.models.openai_compatible import OpenAiCompatible

    return OpenAiCompatible(model)


def check_model(model: ModelSettings, *, will_call: bool) -> None:
    """Raise InputError for what would make every call fail."""
    endpoint(model)
    if model.batch and model.provider != "anthropic":
        raise InputError(f"model.batch=true needs a Claude model, and {model.id} is not one.")
    if model.thinking and model.provider != "anthropic":
        raise InputError(f"model.thinking needs a Claude model; for {model.id} set model.effort.")
    if model.thinking == "enabled" and model.thinking_budget >= model.max_tokens:
        raise InputError("model.thinking_budget must be less than model.max_tokens, which it counts toward.")
    if will_call:
        if model.provider == "openai" and not find_spec("openai"):
            raise MissingExtraError("model=openai_compatible", "openai")
        api_key(model)


def wire_bytes(request: Request) -> int:
    """An upper bound on the request's size as JSON."""
    pictures = sum(len(image.data) for image in request.images) * _BASE64_GROWTH
    return int(pictures) + 6 * (len(request.system) + len(request.text)) + _ENVELOPE_BYTES


def over_limits(request: Request) -> str | None:
    """Why the service would refuse the request for its size, if it would."""
    images, most = request.images, request.model.image.max_count
    if len(images) > most:
        return f"{len(images)} images are more than the {most} that one request may hold"
    edge = edge_allowed(len(images))
    if any(max(image.width, image.height) > edge for image in images):
        return f"an image is longer than the {edge} px allowed in a request of {len(images)}"
    if any(len(image.data) * _BASE64_GROWTH > _MAX_IMAGE_BYTES for image in images):
        return "an image is larger than the 10 MB allowed"
    if wire_bytes(request) > _MAX_REQUEST_BYTES:
        return "the request is larger than the 32 MB allowed"
    return None


def edge_allowed(count: int) -> int:
    """The longest side in pixels that an image may have in a request of `count` images."""
    return _MAX_EDGE_OF_MANY if count > _MANY_IMAGES else _MAX_EDGE
