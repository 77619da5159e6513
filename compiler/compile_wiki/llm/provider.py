"""A provider's model: the cache first, then attempts under one retry policy, each one within the budget."""

# tenacity and the clients are imported late, so that a run that sends nothing does not pay for them.

import logging
import threading
import time
from dataclasses import replace
from typing import Any, Protocol

from compile_wiki.core.config import Settings
from compile_wiki.core.errors import ProviderError
from compile_wiki.core.project import Project
from compile_wiki.llm.advice import checked_key, error_for, error_for_text
from compile_wiki.llm.cache import ReplyCache
from compile_wiki.llm.defaults import with_defaults
from compile_wiki.llm.gate import Gate, rate_limited
from compile_wiki.llm.outcome import ANSWERED, BAD_REPLIES, FATAL, MAY_BE_BILLED, OUTAGES, Kind, Outcome
from compile_wiki.llm.pace import seconds_until
from compile_wiki.llm.request import Reply, Request, estimate_tokens, parse_reply, schema_json
from compile_wiki.llm.spending import Usage

log = logging.getLogger(__name__)

MOST_ATTEMPTS = 5
# How many attempts of one request may end in each way.
TOLERATED = ((BAD_REPLIES, 2), (OUTAGES, 3), ({Kind.RATE_LIMITED}, 4))
BACKOFF_SECONDS = 0.5
LIKELY_REPLY_TOKENS = 500
# The bad reply is not sent back, since the request might then be over the provider's limit.
REASK = "\n\nYour last reply could not be used. Reply with one JSON object that follows the schema."
HARMLESS_TEXT = "(There is no input this time.)"


class Client(Protocol):
    def send(self, request: Request[Any]) -> Outcome: ...


def open_model(project: Project, settings: Settings) -> "ProviderModel | None":
    """None for `offline`. Opening makes no call and needs no key."""
    return None if settings.provider == "offline" else ProviderModel(project, settings)


class ProviderModel:
    def __init__(self, project: Project, settings: Settings) -> None:
        self._project = project
        self._settings = settings = with_defaults(settings)
        self.name = f"{settings.provider}/{settings.model}"
        self.request_tokens = settings.request_tokens
        self.parallel_calls = settings.parallel_calls
        self.usage = Usage()
        self._has_price = bool(settings.input_price or settings.output_price)
        self._cache = ReplyCache(project.folder / "replies", settings)
        self._gate = Gate(project, settings)
        self._client: Client | None = None
        self._lock = threading.Lock()
        self._probing = threading.Lock()

    def check(self) -> None:
        """Raise ProviderError if the settings are not complete. This makes no call."""
        checked_key(self._project, self._settings)

    def is_logged_in(self) -> bool | None:
        """Whether `claude-cli` has a login. None for other providers, or if the client does not say."""
        if self._settings.provider != "claude-cli":
            return None
        from compile_wiki.llm.claude_cli import ClaudeCli

        key = checked_key(self._project, self._settings)
        return ClaudeCli(self._project.home, self._settings, key).is_logged_in()

    def is_cached(self, request: Request[Any]) -> bool:
        return self._cache.get(request) is not None

    def likely_cost(self, request: Request[Any]) -> float | None:
        """Dollars for one attempt. None if the model has no price."""
        reply_tokens = min(LIKELY_REPLY_TOKENS, self._settings.reply_tokens)
        return self._estimate(request, reply_tokens).cost if self._has_price else None

    def stop(self) -> None:
        """End the asks that are waiting, and all later ones. Calls under way finish, and are cached."""
        self._gate.close(ProviderError("Stopped. Run `compile-wiki run` to go on."))

    def ask(self, request: Request[Reply]) -> Reply:
        if (reply := self._cache.get(request)) is not None:
            self._count(Usage(cached=1))
            return reply
        try:
            outcome = self._attempt_with_retries(request)
            if outcome.may_be_due_to_text():
                outcome = self._probe(request, outcome)
            if _must_wait(outcome):
                raise rate_limited(self._settings.provider, max(_retry_after(outcome) or 0, 60))
            if (reply := parse_reply(request.schema, outcome.reply)) is None:
                raise error_for(outcome, self._project, self._settings)
        except ProviderError as error:
            self._gate.close(error)
            raise
        self._cache.put(request, outcome.reply)
        return reply

    def _probe(self, request: Request[Any], failure: Outcome) -> Outcome:
        """Send the request with a harmless text. Raise BadReply if that works, or return how it failed."""
        harmless = replace(request, system=_encodable(request.system), text=HARMLESS_TEXT)
        with self._probing:  # One at a time, since the first to fail may close the gate for the rest.
            outcome = self._attempt(harmless, earlier_attempts=0)
            if outcome.kind in ANSWERED:
                raise error_for_text(failure, self._settings)
            if outcome.kind in FATAL:
                self._gate.close(error_for(outcome, self._project, self._settings))
            return outcome

    def _attempt_with_retries(self, request: Request[Any]) -> Outcome:
        from tenacity import Retrying, retry_if_result, stop_after_attempt, wait_exponential, wait_random

        outcomes: list[Outcome] = []

        def attempt() -> Outcome:
            reask = REASK if any(outcome.kind in BAD_REPLIES for outcome in outcomes) else ""
            system, text = _encodable(request.system), _encodable(request.text) + reask
            outcomes.append(self._attempt(replace(request, system=system, text=text), len(outcomes)))
            return outcomes[-1]

        def may_retry(last: Outcome) -> bool:
            return any(
                last.kind in kinds and sum(outcome.kind in kinds for outcome in outcomes) < most
                for kinds, most in TOLERATED
            )

        backoff = wait_exponential(BACKOFF_SECONDS) + wait_random(0, BACKOFF_SECONDS)
        return Retrying(
            retry=retry_if_result(may_retry),
            stop=stop_after_attempt(MOST_ATTEMPTS),
            # A rate limit is waited out at the gate, by all threads.
            wait=lambda state: backoff(state) if outcomes[-1].kind in OUTAGES else 0,
            sleep=self._gate.sleep,
            retry_error_callback=lambda _: outcomes[-1],
        )(attempt)

    def _attempt(self, request: Request[Any], earlier_attempts: int) -> Outcome:
        client = self._connect()
        worst = self._estimate(request, self._settings.reply_tokens)
        row = self._gate.enter(request.stage, worst)
        started = time.monotonic()
        outcome = Outcome(Kind.DROPPED)  # This is recorded if the call is interrupted.
        try:
            outcome = client.send(request)
            if outcome.kind is Kind.OK and parse_reply(request.schema, outcome.reply) is None:
                outcome = replace(outcome, kind=Kind.INVALID)
            # Close the gate before leaving, which would let the next thread in.
            if outcome.kind in FATAL and not outcome.may_be_due_to_text():
                self._gate.close(error_for(outcome, self._project, self._settings))
            return outcome
        finally:
            if outcome.tokens:
                used = self._usage_of(*outcome.tokens)
            elif outcome.kind in MAY_BE_BILLED:
                used = worst
            else:
                used = Usage()
            self._count(used)
            self._gate.leave(row, used, outcome, _pause_after(outcome, earlier_attempts))
            log.info(
                "%s %s: %s, %d tokens in, %d out, %s, %.1f s",
                *(request.stage, self.name, outcome.kind, used.input_tokens, used.output_tokens),
                f"${used.cost:.5f}" if self._has_price else "no price",
                time.monotonic() - started,
            )

    def _connect(self) -> Client:
        with self._lock:
            if self._client is None:
                key = checked_key(self._project, self._settings)
                if self._settings.provider == "claude-cli":
                    from compile_wiki.llm.claude_cli import ClaudeCli

                    self._client = ClaudeCli(self._project.home, self._settings, key)
                else:
                    from compile_wiki.llm.sdk import SdkClient

                    self._client = SdkClient(self._settings, key)
            return self._client

    def _estimate(self, request: Request[Reply], reply_tokens: int) -> Usage:
        prompt = request.system + request.text + schema_json(request.schema)
        return self._usage_of(estimate_tokens(prompt), reply_tokens)

    def _usage_of(self, input_tokens: int, output_tokens: int) -> Usage:
        cost = (input_tokens * self._settings.input_price + output_tokens * self._settings.output_price) / 1e6
        return Usage(calls=1, input_tokens=input_tokens, output_tokens=output_tokens, cost=cost)

    def _count(self, used: Usage) -> None:
        with self._lock:
            self.usage += used


def _retry_after(outcome: Outcome) -> float | None:
    if seconds := seconds_until(outcome.headers.get("retry-after-ms", "") + "ms"):
        return seconds
    return seconds_until(outcome.headers.get("retry-after", ""))


def _must_wait(outcome: Outcome) -> bool:
    """Whether the provider has asked us to come back later."""
    return outcome.kind is Kind.RATE_LIMITED or (outcome.kind in OUTAGES and bool(_retry_after(outcome)))


def _pause_after(outcome: Outcome, earlier_attempts: int) -> float:
    if not _must_wait(outcome):
        return 0
    told = _retry_after(outcome)
    return BACKOFF_SECONDS * 2 ** (earlier_attempts + 1) if told is None else told


def _encodable(text: str) -> str:
    """A transcript can hold half of a surrogate pair, which UTF-8 cannot."""
    return text.encode(errors="replace").decode()
