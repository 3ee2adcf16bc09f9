"""Single calls: a fixed number in flight, retried with waits that the whole group keeps."""

import random
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from uuid import uuid4

from harness.core.model import Model, Reply
from harness.core.model_settings import ModelSettings
from harness.models.faults import CallError
from harness.models.prices import is_cacheable
from harness.run.accounts import Accounts, Ticket, failed, unsent

_FIRST_WAIT, _MAX_WAIT, _MAX_RETRY_AFTER = 0.25, 8.0, 60.0
_BUDGET_POLL = 0.05
_MAX_LOST_IN_A_ROW = 3
"""Requests that used up their attempts with no success between them. Then the service is taken to be down."""


def backoff(failures: int, retry_after: float | None = None) -> float:
    own = min(_MAX_WAIT, _FIRST_WAIT * 2.0 ** min(failures - 1, 10)) * random.uniform(0.75, 1)
    return max(own, min(retry_after or 0, _MAX_RETRY_AFTER))


class DirectCalls:
    def __init__(
        self, accounts: Accounts, connect: Callable[[ModelSettings], Model], concurrency: int
    ) -> None:
        self._accounts, self._connect, self._concurrency = accounts, connect, concurrency
        self._changed = threading.Condition()
        self._queue: list[Ticket] = []
        self._flying: Counter[str] = Counter()
        self._warm: set[tuple[str, str]] = set()
        self._warming: set[tuple[str, str]] = set()
        self._not_before = 0.0
        self._failures_in_a_row = 0
        self._lost: Counter[str] = Counter()
        self._last_error = ""
        self._closed = False
        for _ in range(concurrency):
            # Daemons, so that Ctrl-C need not wait for the calls in flight.
            threading.Thread(target=self._serve, daemon=True).start()

    @property
    def hungry(self) -> bool:
        return len(self._queue) < 2 * self._concurrency

    def add(self, ticket: Ticket) -> None:
        with self._changed:
            self._queue.append(ticket)
            self._changed.notify()

    def flush(self) -> None:
        """Single calls are never held back."""

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _serve(self) -> None:
        while ticket := self._take():
            try:
                with self._accounts.cache.claim(ticket.key):
                    reply = self._accounts.cached(ticket.key, ticket.request.model) or self._call(ticket)
            except Exception as error:
                self._accounts.halt(f"{type(error).__name__}: {error}")
                reply = failed(str(error))
            with self._changed:
                self._flying[ticket.request.model.id] -= 1
                self._warming.discard(_prompt(ticket))
                if reply.status not in ("error", "skipped"):
                    self._warm.add(_prompt(ticket))
                self._changed.notify_all()
            ticket.future.set_result(reply)

    def _take(self) -> Ticket | None:
        with self._changed:
            while not self._closed:
                for index, ticket in enumerate(self._queue):
                    model, prompt = ticket.request.model, _prompt(ticket)
                    if self._flying[model.id] < model.concurrency and prompt not in self._warming:
                        # One call goes first: it fills the prompt cache, and finds a bad key at no cost.
                        if prompt not in self._warm and (not self._warm or is_cacheable(ticket.request)):
                            self._warming.add(prompt)
                        self._flying[model.id] += 1
                        return self._queue.pop(index)
                self._changed.wait()
        return None

    def _call(self, ticket: Ticket) -> Reply:
        request, model = ticket.request, ticket.request.model
        client = self._connect(model)
        while self._lost[model.id] < _MAX_LOST_IN_A_ROW:
            while (pause := self._not_before - time.monotonic()) > 0:
                time.sleep(pause)
            if self._closed:
                return unsent("the run was stopped")
            charge = uuid4().hex
            while (verdict := self._accounts.reserve(charge, request)) is False:
                time.sleep(_BUDGET_POLL)
            if isinstance(verdict, Reply):
                return verdict
            started = time.monotonic()
            try:
                reply = client.complete(request)
            except CallError as error:
                self._accounts.release(charge, maybe_billed=error.maybe_done)
                if final := self._after_failure(ticket, error):
                    return final
            else:
                self._failures_in_a_row = self._lost[model.id] = 0
                reply = replace(reply, seconds=round(time.monotonic() - started, 3))
                return self._accounts.settle(charge, ticket.key, request.subject, reply, model)
        return failed(f"given up, since every call fails: {self._last_error}")

    def _after_failure(self, ticket: Ticket, error: CallError) -> Reply | None:
        model = ticket.request.model
        ticket.attempts += 1
        if error.kind == "fatal":
            self._accounts.halt(f"{model.id}: {error}")
            return unsent("the run was stopped")
        if error.kind == "request":
            return failed(str(error))
        with self._changed:
            self._failures_in_a_row += 1
            self._last_error = str(error)
            if ticket.attempts >= model.max_attempts:
                self._lost[model.id] += 1
                return failed(f"{error}, after {ticket.attempts} attempts")
            wait = backoff(min(ticket.attempts, self._failures_in_a_row), error.retry_after)
            self._not_before = max(self._not_before, time.monotonic() + wait)
            if _prompt(ticket) in self._warming and ticket.attempts == _MAX_LOST_IN_A_ROW:
                # A request that keeps failing must not hold up the rest.
                self._warming.discard(_prompt(ticket))
                self._changed.notify_all()
        return None


def _prompt(ticket: Ticket) -> tuple[str, str]:
    return ticket.request.model.id, ticket.request.system
