"""What a request is likely to cost, without sending it."""

from dataclasses import dataclass

from harness.core.model import Reply, Request, Usage
from harness.models.prices import cost, is_cacheable, picture_tokens, system_tokens, text_tokens

_TEXT_RANGE = (0.75, 1.3)
"""How far the true count of text tokens may lie from the estimate."""
_OUTPUT_RANGE = (0.5, 2.0)
_MAX_THINKING_TOKENS = 4000
"""What the top of the range allows for a model that may think."""


@dataclass(frozen=True, kw_only=True)
class Estimate:
    key: str
    purpose: str
    model: str
    images: int
    input_tokens: int
    output_tokens: int
    cached: bool
    low_usd: float | None
    high_usd: float | None
    system_tokens: int
    min_cached_tokens: int | None


def estimate(request: Request, key: str, hit: Reply | None) -> Estimate:
    """The low end has the prompt cache hit and short replies; the high end has neither."""
    model = request.model
    system, text, pictures = system_tokens(request), text_tokens(request.text, model), picture_tokens(request)
    output = min(request.expected_output_tokens, model.max_tokens)
    thinking = (
        _MAX_THINKING_TOKENS if (model.thinking != "disabled" if model.thinking else model.thinks) else 0
    )
    cacheable = is_cacheable(request)

    def usage(end: int, written: int) -> Usage:
        static, rest = round(system * _TEXT_RANGE[end]), pictures + round(text * _TEXT_RANGE[end])
        if not cacheable:
            return Usage(static + rest, written)
        return Usage(rest, written, static * end, static * (1 - end))

    low = cost(usage(0, round(output * _OUTPUT_RANGE[0])), model)
    high = cost(usage(1, min(round(output * _OUTPUT_RANGE[1]) + thinking, model.max_tokens)), model)
    if hit:
        low = high = cost(hit.usage, model)
    known = hit.usage if hit else None
    return Estimate(
        key=key,
        purpose=request.purpose,
        model=model.id,
        images=len(request.images),
        input_tokens=known.prompt_tokens if known else system + text + pictures,
        output_tokens=known.output_tokens if known else output,
        cached=hit is not None,
        low_usd=low,
        high_usd=high,
        system_tokens=system,
        min_cached_tokens=model.min_cached_tokens,
    )
