"""Any server that speaks OpenAI's chat completions."""

from base64 import b64encode
from typing import Any

import openai

from harness.core.model import Reply, ReplyStatus, Request, Usage
from harness.core.model_settings import ModelSettings
from harness.models.endpoint import api_key, endpoint
from harness.models.faults import CallError, connection_error, status_error
from harness.models.schemas import reduce_schema

_STATUSES: dict[str, ReplyStatus] = {"length": "truncated", "content_filter": "refused"}
_NO_KEY = "none"


class OpenAiCompatible:
    def __init__(self, model: ModelSettings) -> None:
        self._url, self._key = endpoint(model), api_key(model)
        self._limit_name = "max_tokens"
        self._client = openai.OpenAI(
            api_key=self._key or _NO_KEY,
            base_url=self._url,
            timeout=model.timeout_seconds,
            max_retries=0,
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )

    def complete(self, request: Request) -> Reply:
        params = _to_params(request)
        params[self._limit_name] = request.model.max_tokens
        try:
            return _to_reply(self._client.chat.completions.create(**params), request.model)
        except openai.APIStatusError as error:
            # Most servers know only the old name of the limit; some hosted models take only the new one.
            if "max_tokens" in params and "max_completion_tokens" in error.response.text:
                self._limit_name = "max_completion_tokens"
                return self.complete(request)
            raise status_error(
                error.status_code, error.response.text, error.response.headers, self._key
            ) from None
        except openai.APIConnectionError as error:
            raise connection_error(error, self._url) from None
        except (ValueError, AttributeError, LookupError, TypeError) as error:
            message = f"{self._url} did not answer as the API does ({type(error).__name__})"
            raise CallError(message, "passing", maybe_done=True) from None


def _to_params(request: Request) -> dict[str, Any]:
    model = request.model
    urls = [f"data:{image.media_type};base64,{b64encode(image.data).decode()}" for image in request.images]
    content: list[dict[str, Any]] = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    params: dict[str, Any] = {
        "model": model.id,
        "messages": [
            {"role": "system", "content": request.system},
            {"role": "user", "content": [*content, {"type": "text", "text": request.text}]},
        ],
    }
    if model.effort:
        params["reasoning_effort"] = model.effort
    if model.structured_output and request.schema:
        schema = {"name": "reply", "strict": True, "schema": reduce_schema(request.schema)}
        params["response_format"] = {"type": "json_schema", "json_schema": schema}
    return params


def _to_reply(completion: Any, model: ModelSettings) -> Reply:
    choice, counts = completion.choices[0], completion.usage
    usage = None
    if counts is not None and None not in (counts.prompt_tokens, counts.completion_tokens):
        details = counts.prompt_tokens_details
        # With no price of their own, cached tokens are input like any other.
        read = (details.cached_tokens or 0) if details and model.prices.cache_read is not None else 0
        usage = Usage(counts.prompt_tokens - read, counts.completion_tokens, cache_read_tokens=read)
    reason = "content_filter" if choice.message.refusal else choice.finish_reason
    status = _STATUSES.get(reason, "ok")
    return Reply(
        text=choice.message.content or choice.message.refusal or "",
        status=status,
        stop_reason=reason,
        usage=usage,
        error="" if status == "ok" else f"the reply ended with {reason}",
    )
