"""What calls cost: from reported usage, at worst, and as an estimate."""

import json
from math import ceil

from harness.core.model import Request, Usage
from harness.core.model_settings import ModelSettings
from harness.models.limits import image_tokens

_BATCH_DISCOUNT = 0.5
_PER = 1_000_000
_FRAMING_TOKENS = 500
"""Room for what the service adds around a request."""
_MIN_PROSE_BYTES_PER_TOKEN = 2
_TABLE_CHARS_PER_TOKEN = 0.55
"""Numbers and abbreviations against prose."""


def is_priced(model: ModelSettings) -> bool:
    prices = model.prices
    return None not in (prices.input, prices.output) and (prices.ids is None or model.id in prices.ids)


def cost(usage: Usage | None, model: ModelSettings) -> float | None:
    """In US dollars. None if the usage, or the price of a kind of token that was used, is unknown."""
    if usage is None or not is_priced(model):
        return None
    prices = model.prices
    total = 0.0
    for tokens, price in (
        (usage.input_tokens, prices.input),
        (usage.output_tokens, prices.output),
        (usage.cache_write_tokens, prices.cache_write),
        (usage.cache_read_tokens, prices.cache_read),
    ):
        if tokens and price is None:
            return None
        total += tokens * (price or 0)
    if prices.long_prompt_tokens and usage.prompt_tokens > prices.long_prompt_tokens:
        total *= prices.long_prompt_factor
    return total / _PER * (_BATCH_DISCOUNT if model.batch else 1)


def worst_case(request: Request) -> float:
    """The most that one call can cost: no prompt-cache hit, a token for each byte of text, a full reply."""
    model = request.model
    static = len(request.system.encode()) + len(json.dumps(request.schema or {}))
    system = static // _MIN_PROSE_BYTES_PER_TOKEN
    rest = picture_tokens(request) + len(request.text.encode(errors="replace")) + _FRAMING_TOKENS
    ways = (Usage(system + rest, model.max_tokens), Usage(rest, model.max_tokens, cache_write_tokens=system))
    return max(cost(usage, model) or 0.0 for usage in ways)


def picture_tokens(request: Request) -> int:
    return sum(image_tokens(image.width, image.height, request.model.image) for image in request.images)


def system_tokens(request: Request) -> int:
    """An estimate."""
    return ceil(len(request.system) / request.model.chars_per_token)


def text_tokens(text: str, model: ModelSettings) -> int:
    """An estimate, for the text of a table."""
    return ceil(len(text) / (model.chars_per_token * _TABLE_CHARS_PER_TOKEN))


def is_cacheable(request: Request) -> bool:
    minimum = request.model.min_cached_tokens
    return minimum is not None and system_tokens(request) >= minimum
