"""Claude through the `anthropic` SDK: single calls and Message Batches."""

from base64 import b64encode
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import anthropic
import httpx2

from harness.core.model import Reply, ReplyStatus, Request, Usage
from harness.core.model_settings import ModelSettings
from harness.models.endpoint import api_key, endpoint
from harness.models.faults import CallError, connection_error, status_error
from harness.models.schemas import reduce_schema

_STATUSES: dict[str, ReplyStatus] = {
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "pause_turn": "truncated",
    "refusal": "refused",
}
_LASTING_BATCH_ERRORS = ("invalid_request_error", "request_too_large")
_FATAL_BATCH_ERRORS = ("authentication_error", "billing_error", "permission_error", "not_found_error")


class Claude:
    def __init__(self, model: ModelSettings) -> None:
        self._url, self._key = endpoint(model), api_key(model)
        self._client = anthropic.Anthropic(
            api_key=self._key,
            base_url=self._url,
            timeout=model.timeout_seconds,
            max_retries=0,
            http_client=anthropic.DefaultHttpxClient(follow_redirects=False),
        )

    def complete(self, request: Request) -> Reply:
        with self._faults():
            return _to_reply(self._client.messages.create(**_to_params(request)))

    def create_batch(self, requests: Mapping[str, Request]) -> str:
        entries: Any = [
            {"custom_id": key, "params": _to_params(request)} for key, request in requests.items()
        ]
        with self._faults():
            return self._client.messages.batches.create(requests=entries).id

    def batches_since(self, moment: float, size: int) -> list[str]:
        """The batches of `size` requests that were created after `moment`, newest first."""
        with self._faults():
            return [
                batch.id
                for batch in self._client.messages.batches.list(limit=100).data
                if batch.created_at.timestamp() >= moment
                and sum(batch.request_counts.model_dump().values()) == size
            ]

    def batch_results(self, batch_id: str) -> dict[str, Reply | CallError] | None:
        """By request id; None while the batch is still running, and empty if the service has lost it."""
        with self._faults():
            try:
                batch = self._client.messages.batches.retrieve(batch_id)
            except anthropic.NotFoundError:
                return {}
            if batch.processing_status != "ended":
                return None
            if not batch.results_url:
                return {}
            if urlsplit(batch.results_url).netloc not in ("", urlsplit(self._url).netloc):
                raise CallError(
                    f"The results of {batch_id} are not at {self._url}, which has the key", "fatal"
                )
            results = self._client.messages.batches.results(batch_id)
            return {entry.custom_id: _batch_outcome(entry.result) for entry in results}

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except anthropic.APIStatusError as error:
            detail = f"{type(error).__name__}: {error.response.text}"
            raise status_error(error.status_code, detail, error.response.headers, self._key) from None
        except (anthropic.APIConnectionError, httpx2.HTTPError) as error:
            raise connection_error(error, self._url) from None
        except (ValueError, AttributeError) as error:
            # The SDK passes on whatever came with a 200, such as a proxy's web page.
            message = f"{self._url} did not answer as the API does ({type(error).__name__})"
            raise CallError(message, "passing", maybe_done=True) from None


def _to_params(request: Request) -> dict[str, Any]:
    model = request.model
    content: list[dict[str, Any]] = [
        {
            "type": "image",
            "source": {
                "type": "base64",
                "media_type": image.media_type,
                "data": b64encode(image.data).decode(),
            },
        }
        for image in request.images
    ]
    params: dict[str, Any] = {
        "model": model.id,
        "max_tokens": model.max_tokens,
        "system": [{"type": "text", "text": request.system, "cache_control": {"type": "ephemeral"}}],
        "messages": [{"role": "user", "content": [*content, {"type": "text", "text": request.text}]}],
    }
    output: dict[str, Any] = {"effort": model.effort} if model.effort else {}
    if model.structured_output and request.schema:
        output["format"] = {"type": "json_schema", "schema": reduce_schema(request.schema)}
    if output:
        params["output_config"] = output
    if model.thinking:
        budget = {"budget_tokens": model.thinking_budget} if model.thinking == "enabled" else {}
        params["thinking"] = {"type": model.thinking, **budget}
    return params


def _to_reply(message: Any) -> Reply:
    if not isinstance(message.content, list):
        raise ValueError("no content")
    counts, reason = message.usage, message.stop_reason
    usage = None
    if counts is not None and None not in (counts.input_tokens, counts.output_tokens):
        written, read = counts.cache_creation_input_tokens or 0, counts.cache_read_input_tokens or 0
        usage = Usage(counts.input_tokens, counts.output_tokens, written, read)
    status = _STATUSES.get(reason, "ok")
    return Reply(
        text="".join(block.text for block in message.content if block.type == "text"),
        status=status,
        stop_reason=reason,
        usage=usage,
        error="" if status == "ok" else f"the reply ended with {reason}",
    )


def _batch_outcome(result: Any) -> Reply | CallError:
    if result.type == "succeeded":
        return _to_reply(result.message)
    if result.type != "errored":
        return CallError(f"the batch item was {result.type}", "passing")
    error = result.error.error
    message = f"{error.type}: {error.message}"
    if error.type in _FATAL_BATCH_ERRORS:
        return CallError(message, "fatal")
    return CallError(message, "request" if error.type in _LASTING_BATCH_ERRORS else "passing")
