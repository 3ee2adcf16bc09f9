"""How a call can fail, in terms that are the same for every provider."""

import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Literal

_PASSING = frozenset({408, 409, 429})
_FATAL = {
    401: "The key was refused",
    402: "The account cannot pay",
    403: "The key may not use this model",
    404: "The model or the address is unknown, or the model is retired",
}
_OUT_OF_MONEY = re.compile(r"spend.?limit|credit balance|insufficient_quota|usage limits", re.IGNORECASE)
_MAX_MESSAGE = 300


class CallError(Exception):
    """`passing` is worth another try, `request` fails this request, `fatal` would fail every request."""

    def __init__(
        self,
        message: str,
        kind: Literal["passing", "request", "fatal"],
        *,
        retry_after: float | None = None,
        maybe_done: bool = False,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after = retry_after
        self.maybe_done = maybe_done
        """No answer came, so the service may have done the work and billed it."""


def status_error(status: int, detail: str, headers: Mapping[str, str], key: str | None) -> CallError:
    detail = " ".join((detail.replace(key, "[key]") if key else detail).split())[:_MAX_MESSAGE]
    if _OUT_OF_MONEY.search(detail):
        return CallError(f"The account's spend limit is reached (HTTP {status}: {detail})", "fatal")
    if status in _FATAL:
        return CallError(f"{_FATAL[status]} (HTTP {status}: {detail})", "fatal")
    kind: Literal["passing", "request"] = "passing" if status in _PASSING or status >= 500 else "request"
    return CallError(f"HTTP {status}: {detail}", kind, retry_after=_retry_after(headers))


def connection_error(error: Exception, url: str) -> CallError:
    cause = type(error.__cause__ or error).__name__
    return CallError(f"No answer from {url} ({cause})", "passing", maybe_done=not cause.startswith("Connect"))


def _retry_after(headers: Mapping[str, str]) -> float | None:
    try:
        if "retry-after-ms" in headers:
            return float(headers["retry-after-ms"]) / 1000
        value = headers["retry-after"]
        return float(value) if value[:1].isdigit() else parsedate_to_datetime(value).timestamp() - time.time()
    except (KeyError, ValueError):
        return None
