"""What single calls and batches share: the cache, the ledger, and the reasons to stop."""

from concurrent.futures import Future
from dataclasses import dataclass, field, replace

from harness.core.model import Reply, Request
from harness.core.model_settings import ModelSettings
from harness.models.budget import Ledger
from harness.models.cache import Cache
from harness.models.prices import cost, worst_case


@dataclass
class Ticket:
    """A request that waits for its reply."""

    key: str
    request: Request
    future: "Future[Reply]" = field(default_factory=Future)
    attempts: int = 0


def unsent(reason: str) -> Reply:
    return Reply(status="skipped", error=reason, cost_usd=0.0)


def failed(reason: str) -> Reply:
    return Reply(status="error", error=reason, cost_usd=0.0)


@dataclass
class Accounts:
    cache: Cache
    ledger: Ledger | None = None
    halted: str = ""
    """Why the run must end at once."""
    capped: str = ""
    """Why nothing more is sent. What is cached is still answered."""

    def cached(self, key: str, model: ModelSettings) -> Reply | None:
        reply = self.cache.reply(key)
        return reply and replace(reply, cost_usd=cost(reply.usage, model))

    def reserve(self, charge: str, request: Request) -> Reply | bool:
        """True to send, False to ask again later, or the reply of a request that will not be sent."""
        if self.halted or self.capped:
            return unsent("the run was stopped" if self.halted else "the budget is spent")
        if self.ledger is None:
            return True
        worst = worst_case(request)
        verdict = self.ledger.reserve(charge, worst)
        if verdict != "refused":
            return verdict == "granted"
        if not request.optional:
            kept = "; replies so far are cached, and are not paid for again" * (self.cache.mode == "use")
            self.capped = (
                f"budget.usd={self.ledger.cap:g} cannot cover the next call, which may cost ${worst:.4f}. "
                f"To go on, run the same command with a higher budget.usd{kept}."
            )
        return unsent("the budget is spent")

    def release(self, charge: str, *, maybe_billed: bool = False) -> None:
        if self.ledger:
            self.ledger.settle(charge, None if maybe_billed else 0.0)

    def settle(self, charge: str, key: str, subject: str, reply: Reply, model: ModelSettings) -> Reply:
        self.cache.keep_reply(key, subject, reply)
        usd = cost(reply.usage, model)
        if self.ledger:
            self.ledger.settle(charge, usd)
        return replace(reply, cost_usd=usd, spent_usd=usd)

    def halt(self, reason: str) -> None:
        self.halted = self.halted or reason
