"""One attempt over HTTP, through the provider's own SDK and Instructor."""

import json
import logging
from dataclasses import replace
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

import instructor
from instructor.core import IncompleteOutputException, InstructorRetryException
from pydantic import BaseModel, create_model

from compile_wiki.core.config import Settings
from compile_wiki.llm.defaults import known_model
from compile_wiki.llm.outcome import Kind, Outcome, kind_of_error
from compile_wiki.llm.request import Request, schema_json


class SdkClient:
    def __init__(self, settings: Settings, key: str) -> None:
        self._provider = settings.provider
        self._sdk = sdk = import_module(settings.provider)
        self._options = {"model": settings.model, **known_model(settings).options}
        # OpenAI and Groq have deprecated `max_tokens`, and some compatible servers know nothing else.
        is_openai = (urlsplit(settings.base_url).hostname or "").endswith((".openai.com", ".azure.com"))
        limit = "max_completion_tokens" if is_openai or settings.provider == "groq" else "max_tokens"
        self._options[limit] = settings.reply_tokens

        given = {
            "api_key": key or "none",  # Without one, the SDK would look in the environment.
            "base_url": settings.base_url,
            "timeout": settings.timeout_seconds,
            "max_retries": 0,
            "http_client": sdk.DefaultHttpxClient(follow_redirects=False),
        }
        if settings.provider == "anthropic":
            client = sdk.Anthropic(**given, open_telemetry=False)
            self._post = client.messages.with_raw_response.create
        else:
            client = sdk.Groq(**given) if settings.provider == "groq" else sdk.OpenAI(**given)
            client.organization = client.project = None
            self._post = client.chat.completions.with_raw_response.create
        # The SDKs have no option to ignore *_CUSTOM_HEADERS, which can replace the key.
        client._custom_headers = {}
        # Their logs can quote prompts, replies and a password in the URL.
        for name in ("instructor", "httpx", "httpx2", settings.provider):
            logging.getLogger(name).setLevel(logging.CRITICAL)

    def send(self, request: Request[BaseModel]) -> Outcome:
        outcome = Outcome(Kind.INVALID)

        def post(**body: Any) -> Any:
            nonlocal outcome
            response = self._post(**body)
            outcome = Outcome(Kind.INVALID, status=response.status_code, headers=response.headers)
            completion = response.parse()
            outcome = replace(outcome, kind=_failure_in(completion), tokens=_tokens_of(completion))
            if getattr(completion, "stop_reason", None) == "schema_enforcement_failed":
                raise ValueError("Anthropic says to discard such a reply, even if it parses.")
            return completion

        create = instructor.patch(
            create=post, mode=instructor.Mode.JSON_SCHEMA, provider=instructor.Provider(self._provider)
        )
        messages = [{"role": "system", "content": request.system}, {"role": "user", "content": request.text}]
        try:
            # No `context`: with one, Instructor would render the transcript as a Jinja template.
            reply = create(
                response_model=_response_model(request.schema),
                messages=messages,
                max_retries=0,
                **self._options,
            )
        except IncompleteOutputException:
            return replace(outcome, kind=Kind.CUT_OFF)
        except InstructorRetryException as error:
            return self._outcome_of(error.__cause__) or outcome
        if outcome.kind is not Kind.INVALID:
            return outcome
        return replace(outcome, kind=Kind.OK, reply=reply.model_dump_json())

    def _outcome_of(self, error: Any) -> Outcome | None:
        if isinstance(error, self._sdk.APIStatusError):
            kind = kind_of_error(error.status_code, _wording(error.body))
            return Outcome(kind, status=error.status_code, headers=error.response.headers)
        if not isinstance(error, self._sdk.APIConnectionError):
            return None
        # By name, because the SDKs are built on two different HTTP libraries.
        if type(error.__cause__).__name__ in ("ConnectError", "ConnectTimeout", "ProxyError"):
            return Outcome(Kind.UNREACHABLE)
        return Outcome(Kind.TIMEOUT if isinstance(error, self._sdk.APITimeoutError) else Kind.DROPPED)


def _response_model(schema: type[BaseModel]) -> type[BaseModel]:
    """Ask for the schema but accept any reply, so that `parse_reply` checks live and cached ones alike."""

    class AsItCame(BaseModel, extra="allow"):
        @classmethod
        def model_json_schema(cls, *args: Any, **kwargs: Any) -> Any:
            return json.loads(schema_json(schema))

    return create_model(schema.__name__, __base__=AsItCame)


def _failure_in(completion: Any) -> Kind:
    """The kind of failure to report if no reply can be taken from the completion."""
    if choices := getattr(completion, "choices", None):
        refused = getattr(choices[0].message, "refusal", None) or choices[0].finish_reason == "content_filter"
        return Kind.REFUSED if refused else Kind.INVALID
    if not (reason := getattr(completion, "stop_reason", None)):
        return Kind.UNAVAILABLE  # No completion at all: a login page, or a gateway's error with status 200.
    return {"refusal": Kind.REFUSED, "model_context_window_exceeded": Kind.CUT_OFF}.get(reason, Kind.INVALID)


def _tokens_of(completion: Any) -> tuple[int, int] | None:
    usage = getattr(completion, "usage", None)
    for names in (("input_tokens", "output_tokens"), ("prompt_tokens", "completion_tokens")):
        read, written = (getattr(usage, name, None) for name in names)
        if isinstance(read, int) and isinstance(written, int) and read > 0 and written >= 0:
            return read, written
    return None


def _wording(body: Any) -> str:
    """The provider's own words about an error, without the model output that Groq adds to them."""
    error = body.get("error", body) if isinstance(body, dict) else body
    if not isinstance(error, dict):
        return str(error)
    generation = str(error.get("failed_generation", ""))
    notice = generation if generation.startswith("max completion tokens") else ""
    return " ".join(str(error.get(name, "")) for name in ("type", "code", "message")) + notice
