"""What a file in `conf/model` says of a model: how to call it, what it costs, which images it takes."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge, Gt


@dataclass(frozen=True, kw_only=True)
class ImageLimits:
    """The service shrinks an image until it meets both `max_edge` and `max_tokens`."""

    max_edge: Annotated[int, Ge(112)] = 1568
    max_tokens: Annotated[int, Ge(16)] | None = 1568
    patch: Annotated[int, Ge(1)] = 28
    """The side in pixels of the square that costs one token."""
    max_count: Annotated[int, Ge(1)] = 100
    """Images in one request."""


@dataclass(frozen=True, kw_only=True)
class Prices:
    """US dollars per million tokens. None is unknown."""

    input: Annotated[float, Ge(0)] | None = None
    output: Annotated[float, Ge(0)] | None = None
    cache_write: Annotated[float, Ge(0)] | None = None
    cache_read: Annotated[float, Ge(0)] | None = None
    ids: tuple[str, ...] | None = None
    """The models that these prices are for, so that they are not applied to another `model.id`."""
    long_prompt_tokens: Annotated[int, Ge(1)] | None = None
    long_prompt_factor: Annotated[float, Ge(1)] = 1.0
    """By how much every price rises for a prompt above `long_prompt_tokens`."""


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    provider: Literal["local", "anthropic", "openai"]
    id: str
    base_url: str | None = None
    api_key_env: str | None = None
    concurrency: Annotated[int, Ge(1)] = 8
    max_tokens: Annotated[int, Ge(1)] = 8192
    max_tokens_limit: Annotated[int, Ge(1)] = 64000
    """The most that the model can write, which bounds the second try of a reply that was cut off."""
    effort: Literal["low", "medium", "high", "xhigh", "max"] | None = None
    thinking: Literal["adaptive", "enabled", "disabled", "between_tools"] | None = None
    thinking_budget: Annotated[int, Ge(1024)] = 2048
    thinks: bool = False
    """Whether it thinks when `thinking` is not set, for estimates."""
    structured_output: bool = False
    batch: bool = False
    poll_seconds: Annotated[float, Gt(0)] = 30.0
    timeout_seconds: Annotated[float, Gt(0)] = 600.0
    max_attempts: Annotated[int, Ge(1)] = 10
    min_cached_tokens: Annotated[int, Ge(0)] | None = None
    """The shortest prompt that the service caches. None if it is not known to cache any."""
    chars_per_token: Annotated[float, Gt(0)] = 3.6
    """Of English prose, for estimates."""
    prices: Prices = Prices()
    image: ImageLimits = ImageLimits()

    @property
    def is_local(self) -> bool:
        return self.provider == "local"

    @property
    def reader_name(self) -> str:
        return "local OCR (not an LLM)" if self.is_local else self.id

    def reply_settings(self) -> dict[str, object]:
        """The settings that can change a reply."""
        return {
            "provider": self.provider,
            "id": self.id,
            "max_tokens": self.max_tokens,
            "effort": self.effort,
            "thinking": self.thinking_budget if self.thinking == "enabled" else self.thinking,
            "structured_output": self.structured_output,
        }
