"""A stand-in for the Anthropic service on loopback. It refuses what the service is documented to refuse.

Its replies are made up, and say nothing of any model's accuracy.
"""

import base64
import io
import json
import math
import re
import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from PIL import Image

KEY = "sk-dummy-0123456789"
OPENAI_KEY = "dummy-openai-0123456789"
STANDARD_TIER = ("claude-haiku-4-5-20251001", "claude-haiku-4-5", "claude-sonnet-4-6")
HIGH_TIER = tuple(
    f"claude-{name}"
    for name in ("haiku-5-5", "sonnet-5", "sonnet-5-5", "sonnet-5-6", "opus-5", "opus-5-5", "opus-5-6")
)
PARAMETERS = {"model", "max_tokens", "messages", "system", "output_config", "thinking"}
SCHEMA_KEYWORDS = {"type", "enum", "const", "anyOf", "$ref", "$defs", "description", "items"}
SCHEMA_KEYWORDS |= {"properties", "required", "additionalProperties"}
ERROR_TYPES = {400: "invalid_request_error", 401: "authentication_error", 404: "not_found_error"}
ERROR_TYPES |= {413: "request_too_large", 429: "rate_limit_error", 529: "overloaded_error"}


@dataclass
class Fault(Exception):
    """Return or raise one from `answer`. Status 0 drops the connection."""

    status: int
    message: str = "injected"
    headers: dict = field(default_factory=dict)

    def body(self):
        kind = ERROR_TYPES.get(self.status, "api_error")
        return {"type": "error", "error": {"type": kind, "message": self.message}}


def require(condition, message, status=400):
    if not condition:
        raise Fault(status, message)


def text_of(body):
    return "\n".join(block["text"] for block in body["messages"][-1]["content"] if block["type"] == "text")


def images_of(body):
    blocks = (block["source"] for block in body["messages"][-1]["content"] if block["type"] == "image")
    return [Image.open(io.BytesIO(base64.b64decode(source["data"], validate=True))) for source in blocks]


def is_qa(body):
    return "<extraction>" in text_of(body)


def table_reply(**fields):
    reply = {"table_label": None, "caption": "", "is_incomplete": False, "incomplete_reason": ""}
    reply |= {"headers": ["a", "b"], "rows": [["1", "2"]], "footnotes": ""}
    return f"```json\n{json.dumps(reply | {'recrop': {'needed': False, 'bbox_pct': None}} | fields)}\n```"


def echo(body):
    """Passes every QA request, and reads a table by splitting the text layer at its wide gaps."""
    if is_qa(body):
        return json.dumps({"matches": True, "structural_errors": [], "errors": []})
    layer = text_of(body).partition("<text_layer>")[2]
    rows = [line.split("  ") for line in layer.splitlines() if "  " in line]
    return table_reply(headers=rows[0], rows=rows[1:]) if rows else table_reply()


def check_schema(schema):
    require(schema.keys() <= SCHEMA_KEYWORDS, f"unsupported keywords: {schema.keys() - SCHEMA_KEYWORDS}")
    if schema.get("type") == "object":
        require(schema.get("additionalProperties") is False, "an object must set additionalProperties: false")
    nested = [
        *schema.get("properties", {}).values(),
        *schema.get("$defs", {}).values(),
        *schema.get("anyOf", ()),
    ]
    for part in [*nested, *([schema["items"]] if "items" in schema else [])]:
        check_schema(part)


def check_message(body):
    require(body.keys() <= PARAMETERS, f"unexpected parameters: {body.keys() - PARAMETERS}")
    model, output, thinking = body["model"], body.get("output_config", {}), body.get("thinking", {})
    require(model in STANDARD_TIER + HIGH_TIER, f"model: {model}", 404)
    old_haiku = "haiku-4-5" in model
    require(1 <= body["max_tokens"] <= (64_000 if old_haiku else 128_000), "max_tokens is out of range")
    require(not (old_haiku and "effort" in output), "this model does not support effort")
    require(not (old_haiku and thinking.get("type") == "adaptive"), "adaptive thinking is not supported")
    require(not (model.endswith("5-6") and thinking.get("type") == "disabled"), "thinking cannot be disabled")
    if thinking.get("type") == "enabled":
        require(1024 <= thinking["budget_tokens"] < body["max_tokens"], "budget_tokens is out of range")
    if "format" in output:
        check_schema(output["format"]["schema"])
    require(body["messages"][-1]["role"] == "user", "prefill is not supported")
    blocks = [*body.get("system", ()), *body["messages"][-1]["content"]]
    require(all(block["text"].strip() for block in blocks if block["type"] == "text"), "empty text block")
    require(sum("cache_control" in block for block in blocks) <= 4, "too many cache breakpoints")
    sources, images = [block["source"] for block in blocks if block["type"] == "image"], images_of(body)
    require(len(images) <= (100 if old_haiku else 600), "too many images")
    for source, image in zip(sources, images, strict=True):
        image.verify()
        require(source["media_type"] == Image.MIME[image.format], "the media type does not match the image")
        require(len(source["data"]) <= 10_000_000, "image exceeds 10 MB")
        require(max(image.size) <= (2000 if len(images) > 20 else 8000), "image dimensions exceed the limit")


class StandIn:
    """`answer(body)` gives the reply's text, a dict of the message's fields, or a Fault."""

    def __init__(self):
        self.answer = echo
        self.delay = 0.0
        self.requests, self.keys = [], []
        self.arrivals = []
        """For each single call, how many others were in flight."""
        self.batches = {}
        self.batches_end = True
        self.batch_fault = lambda step: None
        self.results_origin = None
        self._flying, self._cached, self._lock = 0, set(), threading.Lock()
        handler = type("Handler", (_Handler,), {"standin": self})
        server = type("Server", (ThreadingHTTPServer,), {"request_queue_size": 128})
        self._server = server(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def overrides(self, model="haiku_4_5"):
        return [f"model={model}", f"model.base_url={self.url}"]

    def call(self, body):
        with self._lock:
            self.requests.append(body)
            self.arrivals.append(self._flying)
            self._flying += 1
        try:
            time.sleep(self.delay)
            return self._message(body)
        finally:
            with self._lock:
                self._flying -= 1

    def _message(self, body):
        check_message(body)
        answer = self.answer(body)
        if isinstance(answer, Fault):
            raise answer
        fields = dict(answer) if isinstance(answer, dict) else {"text": answer}
        text, system = fields.pop("text", ""), body["system"][0]
        standard = body["model"] in STANDARD_TIER
        patches = (math.ceil(image.width / 28) * math.ceil(image.height / 28) for image in images_of(body))
        own = len(text_of(body)) // 3 + sum(min(count, 1568 if standard else 4784) for count in patches)
        static = len(system["text"]) // 4
        usage = {"input_tokens": own + static, "output_tokens": min(len(text) // 3, body["max_tokens"])}
        if "cache_control" in system and static >= (4096 if standard else 512):
            kind = "read" if system["text"] in self._cached else "creation"
            usage |= {"input_tokens": own, f"cache_{kind}_input_tokens": static}
            self._cached.add(system["text"])
        thinking = [] if standard else [{"type": "thinking", "thinking": '{"rows": []}', "signature": "s"}]
        message = {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "usage": usage,
        }
        return (
            message
            | {"content": [*thinking, {"type": "text", "text": text}], "stop_reason": "end_turn"}
            | fields
        )

    def chat(self, body):
        self.requests.append(body)
        answer = self.answer(body)
        if isinstance(answer, Fault):
            raise answer
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": answer}}
        return {"id": "c", "choices": [choice], "usage": {"prompt_tokens": 1000, "completion_tokens": 100}}

    def create_batch(self, body):
        ids = [request["custom_id"] for request in body["requests"]]
        require(0 < len(ids) <= 100_000 and len(set(ids)) == len(ids), "custom_id must be unique")
        require(all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name) for name in ids), "custom_id is malformed")
        name = f"msgbatch_{len(self.batches)}"
        results = [self._result(request) for request in reversed(body["requests"])]
        self.batches[name] = {"results": results, "created": datetime.now(UTC).isoformat()}
        return name

    def _result(self, request):
        try:
            result = {"type": "succeeded", "message": self._message(request["params"])}
        except Fault as fault:
            result = {"type": "errored", "error": fault.body()} if fault.status else {"type": "expired"}
        return {"custom_id": request["custom_id"], "result": result}

    def describe_batch(self, name):
        require(name in self.batches, "no such batch", 404)
        size, ended = len(self.batches[name]["results"]), self.batches_end
        counts = dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0)
        results = f"{self.results_origin or self.url}/v1/messages/batches/{name}/results"
        return {
            "id": name,
            "type": "message_batch",
            "created_at": self.batches[name]["created"],
            "processing_status": "ended" if ended else "in_progress",
            "request_counts": counts | {"succeeded" if ended else "processing": size},
            "results_url": results if ended else None,
        }


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def handle(self):
        # A killed client leaves its connections half open.
        with suppress(OSError, json.JSONDecodeError):
            super().handle()

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            self._send(200, self._route(self.path.partition("?")[0], raw))
        except Fault as fault:
            if fault.status:
                self._send(fault.status, fault.body(), fault.headers)
            else:
                self.close_connection = True
                self.connection.shutdown(socket.SHUT_RDWR)

    do_GET = do_POST

    def _route(self, path, raw):
        standin, key = self.standin, self.headers.get("Authorization", "").removeprefix("Bearer ")
        standin.keys.append(key)
        if path == "/v1/chat/completions":
            return standin.chat(json.loads(raw))
        require(key == KEY, f"invalid key {key}", 401)
        require(self.headers.get("anthropic-version"), "anthropic-version is required")
        require(len(raw) <= (256_000_000 if "batches" in path else 32_000_000), "request too large", 413)
        if path == "/v1/messages":
            return standin.call(json.loads(raw))
        require(path.startswith("/v1/messages/batches"), "not found", 404)
        name, _, tail = path.removeprefix("/v1/messages/batches").lstrip("/").partition("/")
        if raw:
            self._maybe_fail("before create")
            name = standin.create_batch(json.loads(raw))
            self._maybe_fail("after create")
        elif not name:
            return {
                "data": [standin.describe_batch(each) for each in reversed(standin.batches)],
                "has_more": False,
            }
        else:
            self._maybe_fail(tail or "poll")
        if tail:
            return "".join(json.dumps(line) + "\n" for line in standin.batches[name]["results"])
        return standin.describe_batch(name)

    def _maybe_fail(self, step):
        if fault := self.standin.batch_fault(step):
            raise fault

    def _send(self, status, body, headers=None):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        kind = "application/binary" if isinstance(body, str) else "application/json"
        for name, value in {"Content-Type": kind, "Content-Length": len(data), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)
