"""What a file in `conf/model` says of a model: how to call it, what it costs, which images it takes."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge


@dataclass(frozen=True, kw_only=True)
class ImageLimits:
    """The service shrinks an image until it meets both `max_edge` and `max_tokens`."""

    max_edge: Annotated[int, Ge(112)] = 1568
    max_tokens: Annotated[int, Ge(16)] | None = 1568
    patch: Annotated[int, Ge(1)] = 28
    """The side in pixels of the square that costs one token."""


@dataclass(frozen=True, kw_only=True)
class Prices:
    """US dollars per million tokens. None is unknown."""

    input: Annotated[float, Ge(0)] | None = None
    output: Annotated[float, Ge(0)] | None = None
    cache_write: Annotated[float, Ge(0)] | None = None
    cache_read: Annotated[float, Ge(0)] | None = None


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    provider: Literal["local", "anthropic", "openai"]
    id: str
    base_url: str | None = None
    concurrency: Annotated[int, Ge(1)] = 8
    max_tokens: Annotated[int, Ge(1)] = 8192
    batch: bool = False
    prices: Prices = Prices()
    image: ImageLimits = ImageLimits()

    @property
    def is_local(self) -> bool:
        return self.provider == "local"

    def reply_settings(self) -> dict[str, object]:
        """The settings that can change a reply."""
        return {"provider": self.provider, "id": self.id, "max_tokens": self.max_tokens}
