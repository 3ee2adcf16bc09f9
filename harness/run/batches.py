"""Requests gathered into Message Batches, which outlive the run that submitted them."""

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Protocol, TypeVar

from harness.core.hashing import digest
from harness.core.model import Reply, Request
from harness.core.model_settings import ModelSettings
from harness.models.endpoint import endpoint
from harness.models.faults import CallError
from harness.models.providers import wire_bytes
from harness.run.accounts import Accounts, Ticket, failed
from harness.run.direct import backoff
from harness.run.journal import Journal, OpenBatch

_MAX_REQUESTS, _MAX_BYTES = 100_000, 250_000_000
_MAX_BYTES_HELD = 2 * _MAX_BYTES
"""Requests stay in memory until answered, so further documents wait."""
_FIRST_POLL = 0.5
_CLOCK_SLACK = 120.0
"""Seconds by which the service's clock may be behind ours."""

T = TypeVar("T")


class Batcher(Protocol):
    def create_batch(self, requests: Mapping[str, Request]) -> str: ...
    def batches_since(self, moment: float, size: int) -> list[str]: ...
    def batch_results(self, batch_id: str) -> dict[str, Reply | CallError] | None: ...


class BatchCalls:
    def __init__(self, accounts: Accounts, connect: Callable[[], Batcher], model: ModelSettings) -> None:
        self._accounts, self._connect, self._model = accounts, connect, model
        self._journal = Journal(accounts.cache.folder / "batches" / digest([endpoint(model), model.id])[:16])
        self._tickets: dict[str, Ticket] = {}
        self._held_bytes = 0
        self._open: dict[str, OpenBatch] = {}
        self._early: dict[str, Reply] = {}
        """Replies from an earlier run's batch that this run has not asked for yet."""
        self._seen: set[str | None] = set()
        self._lock = threading.RLock()
        self._due, self._closed = threading.Event(), threading.Event()
        threading.Thread(target=self._serve, daemon=True).start()

    @property
    def hungry(self) -> bool:
        return self._held_bytes < _MAX_BYTES_HELD

    def add(self, ticket: Ticket) -> None:
        with self._lock:
            self._tickets[ticket.key] = ticket
            self._held_bytes += wire_bytes(ticket.request)
        if ticket.key in self._early:
            self._answer(ticket.key, self._early.pop(ticket.key))

    def flush(self) -> None:
        """The run has nothing left to do but wait: submit what has gathered."""
        self._due.set()

    def close(self) -> None:
        self._closed.set()

    def _serve(self) -> None:
        interval, next_poll = _FIRST_POLL, 0.0
        try:
            while not self._closed.wait(0.05):
                if self._due.is_set():
                    self._due.clear()
                    if self._unsent() and self._submit():
                        interval, next_poll = _FIRST_POLL, 0.0
                if self._open and time.monotonic() >= next_poll:
                    for batch in list(self._open.values()):
                        self._collect(batch)
                    next_poll = time.monotonic() + min(interval, self._model.poll_seconds)
                    interval *= 1.5
                    self._due.clear()
        except CallError as error:
            self._accounts.halt(
                f"{self._model.id}: {error}. The same command collects any batch that is open."
            )
        except Exception as error:
            self._accounts.halt(f"{type(error).__name__}: {error}")

    def _unsent(self) -> list[Ticket]:
        sent = {key for batch in self._open.values() for key in batch.subjects}
        with self._lock:
            return [ticket for key, ticket in self._tickets.items() if key not in sent]

    def _submit(self) -> bool:
        """Whether there is a new batch to wait for."""
        before = len(self._open)
        with self._journal.lock:
            self._adopt({ticket.key for ticket in self._unsent()})
            batch, size = OpenBatch(created=time.time(), subjects={}), 0
            for ticket in self._unsent():
                size += wire_bytes(ticket.request)
                if size > _MAX_BYTES or len(batch.subjects) == _MAX_REQUESTS:
                    break
                hit = self._accounts.cached(ticket.key, self._model)
                verdict = hit or self._accounts.reserve(batch.charge(ticket.key), ticket.request)
                if isinstance(verdict, Reply):
                    self._answer(ticket.key, verdict)
                elif verdict:
                    batch.subjects[ticket.key] = ticket.request.subject
                else:
                    break
            if batch.subjects:
                self._create(batch)
        return len(self._open) > before

    def _adopt(self, wanted: set[str]) -> None:
        """Wait for the batches that an earlier or a parallel run submitted with our requests in them."""
        batches = self._journal.read()
        self._seen.update(batch.batch_id for batch in batches)
        for batch in batches:
            if not wanted.isdisjoint(batch.subjects):
                batch.batch_id = batch.batch_id or self._find(batch)
                if batch.batch_id:
                    self._journal.save(batch)
                    self._open[batch.name] = batch
                else:
                    self._drop(batch)

    def _create(self, batch: OpenBatch) -> None:
        self._journal.save(batch)
        requests = {key: self._tickets[key].request for key in batch.subjects}
        attempts = 0
        while not batch.batch_id:
            try:
                batch.batch_id = self._connect().create_batch(requests)
            except CallError as error:
                attempts += 1
                time.sleep(backoff(attempts, error.retry_after) * (error.kind == "passing"))
                # The batch may exist although its creation failed, and a second one would be paid for too.
                batch.batch_id = self._find(batch) if error.kind == "passing" else None
                if not batch.batch_id and (error.kind != "passing" or attempts >= self._model.max_attempts):
                    self._drop(batch)
                    raise
        self._journal.save(batch)
        self._seen.add(batch.batch_id)
        self._open[batch.name] = batch

    def _find(self, batch: OpenBatch) -> str | None:
        """A wrong guess costs only time: requests that it does not answer are sent again."""
        since, size = batch.created - _CLOCK_SLACK, len(batch.subjects)
        found = self._retrying(lambda: self._connect().batches_since(since, size))
        return next((batch_id for batch_id in found if batch_id not in self._seen), None)

    def _drop(self, batch: OpenBatch) -> None:
        for key in batch.subjects:
            self._accounts.release(batch.charge(key))
        self._journal.remove(batch)

    def _collect(self, batch: OpenBatch) -> None:
        results = self._retrying(lambda: self._connect().batch_results(batch.batch_id or ""))
        if results is None:
            return
        outcomes: dict[str, Reply | CallError] = {}
        with self._journal.lock:
            for key, subject in batch.subjects.items():
                result = results.get(key) or CallError("the batch held no result for it", "passing")
                if isinstance(result, Reply):
                    result = self._accounts.settle(batch.charge(key), key, subject, result, self._model)
                else:
                    self._accounts.release(batch.charge(key))
                outcomes[key] = result
            ours = self._journal.remove(batch)
        del self._open[batch.name]
        for key, outcome in outcomes.items():
            if isinstance(outcome, Reply):
                self._answer(key, outcome if ours else replace(outcome, spent_usd=0.0, cached=True))
            elif ticket := self._tickets.get(key):
                ticket.attempts += 1
                if outcome.kind == "fatal":
                    self._accounts.halt(f"{self._model.id}: {outcome}")
                elif outcome.kind == "request" or ticket.attempts >= self._model.max_attempts:
                    self._answer(key, failed(str(outcome)))

    def _answer(self, key: str, reply: Reply) -> None:
        with self._lock:
            ticket = self._tickets.pop(key, None)
            if ticket is None:
                self._early[key] = reply
                return
            self._held_bytes -= wire_bytes(ticket.request)
        ticket.future.set_result(reply)

    def _retrying(self, call: Callable[[], T]) -> T:
        for attempt in range(1, self._model.max_attempts):
            try:
                return call()
            except CallError as error:
                if error.kind != "passing":
                    raise
                time.sleep(backoff(attempt, error.retry_after))
        return call()
