"""The one place where requests are answered: from the cache, as a dry run, by a call or by a batch."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import cast

from harness.core.model import Model, Reply, Request
from harness.core.model_settings import ModelSettings
from harness.models.budget import BudgetSettings, Ledger
from harness.models.cache import Cache, CacheSettings, reply_key
from harness.models.estimate import Estimate, estimate
from harness.models.providers import connect, over_limits
from harness.run.accounts import Accounts, Ticket, failed, unsent
from harness.run.batches import BatchCalls, Batcher
from harness.run.direct import DirectCalls

_OUT_OF_ROOM = ("max_tokens", "length")
_MORE_ROOM = 2


class Scheduler:
    def __init__(
        self, models: Sequence[ModelSettings], cache: CacheSettings, budget: BudgetSettings, dry_run: bool
    ) -> None:
        sending = bool(models) and not dry_run and cache.mode != "replay"
        ledger = Ledger(Path(budget.ledger).expanduser(), budget.usd) if sending and budget.ledger else None
        self.accounts = Accounts(Cache(cache), ledger)
        self.estimates: list[Estimate] = []
        self._dry_run = dry_run
        self._waiting: dict[str, Future[Reply]] = {}
        self._clients: dict[tuple[object, ...], Model] = {}
        self._connecting = threading.Lock()
        self._lanes: dict[tuple[object, ...], DirectCalls | BatchCalls] = {}
        if sending:
            # The SDK loads while the workers render.
            threading.Thread(target=self._connect_early, args=(models,), daemon=True).start()
            for model in models:
                if _lane(model) not in self._lanes:
                    self._lanes[_lane(model)] = self._open_lane(model)

    @property
    def hungry(self) -> bool:
        """Whether another document should be started. Waiting requests hold images, so few may wait."""
        return all(lane.hungry for lane in self._lanes.values())

    def submit(self, request: Request) -> "Future[Reply]":
        result: Future[Reply] = Future()

        def after_first(done: "Future[Reply]") -> None:
            first, model = done.result(), request.model
            room = min(_MORE_ROOM * model.max_tokens, model.max_tokens_limit)
            if first.stop_reason in _OUT_OF_ROOM and room > model.max_tokens:
                again = self._ask(replace(request, model=replace(model, max_tokens=room)))
                again.add_done_callback(lambda second: result.set_result(_joined(first, second.result())))
            else:
                result.set_result(first)

        self._ask(request).add_done_callback(after_first)
        return result

    def flush(self) -> None:
        for lane in self._lanes.values():
            lane.flush()

    def close(self) -> None:
        for lane in self._lanes.values():
            lane.close()
        if self.accounts.ledger:
            self.accounts.ledger.close()

    def _ask(self, request: Request) -> "Future[Reply]":
        key = reply_key(request)
        ticket = Ticket(key, request)
        hit = self.accounts.cached(key, request.model)
        if self._dry_run:
            self.estimates.append(estimate(request, key, hit))
        if hit:
            ticket.future.set_result(hit)
        elif self._dry_run:
            ticket.future.set_result(unsent("a dry run"))
        elif self.accounts.cache.mode == "replay":
            ticket.future.set_result(failed(self.accounts.cache.explain_miss(request.subject)))
        elif reason := over_limits(request):
            ticket.future.set_result(failed(f"not sent: {reason}"))
        elif (twin := self._waiting.setdefault(key, ticket.future)) is not ticket.future:
            twin.add_done_callback(lambda done: ticket.future.set_result(_shared(done.result())))
        else:
            ticket.future.add_done_callback(lambda _: self._waiting.pop(key))
            self._lanes[_lane(request.model)].add(ticket)
        return ticket.future

    def _open_lane(self, model: ModelSettings) -> DirectCalls | BatchCalls:
        if model.batch:
            return BatchCalls(self.accounts, lambda: cast(Batcher, self._client(model)), model)
        return DirectCalls(self.accounts, self._client, model.concurrency)

    def _client(self, model: ModelSettings) -> Model:
        key = (model.provider, model.base_url, model.api_key_env, model.timeout_seconds)
        with self._connecting:
            if key not in self._clients:
                self._clients[key] = connect(model)
            return self._clients[key]

    def _connect_early(self, models: Sequence[ModelSettings]) -> None:
        # The first call meets the same fault, and reports it.
        with suppress(Exception):
            for model in models:
                self._client(model)


def _lane(model: ModelSettings) -> tuple[object, ...]:
    """All single calls share one lane, so that `model.concurrency` holds for the run."""
    return (model.id, model.base_url) if model.batch else ()


def _shared(reply: Reply) -> Reply:
    return replace(reply, spent_usd=0.0, cached=reply.status not in ("error", "skipped"))


def _joined(first: Reply, second: Reply) -> Reply:
    """Both tries are paid for. If the second did not come, its cause is the one to report."""

    def total(a: float | None, b: float | None) -> float | None:
        return None if a is None or b is None else a + b

    return replace(
        second,
        usage=first.usage + second.usage if first.usage and second.usage else first.usage or second.usage,
        seconds=first.seconds + second.seconds,
        cost_usd=total(first.cost_usd, second.cost_usd),
        spent_usd=total(first.spent_usd, second.spent_usd),
        cached=first.cached and second.cached,
    )
