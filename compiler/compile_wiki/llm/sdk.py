"""One attempt over HTTP, through the provider's own SDK and Instructor."""

import json
import logging
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

import instructor
from instructor.core import IncompleteOutputException, InstructorRetryException
from pydantic import BaseModel, create_model

from compile_wiki.core.config import Settings
from compile_wiki.core.errors import ProviderError
from compile_wiki.core.proxies import direct_if_local
from compile_wiki.llm import completion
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
            "http_client": _http_client(sdk, settings.base_url),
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
        outcome = Outcome(Kind.DROPPED)

        def post(**body: Any) -> Any:
            nonlocal outcome
            try:
                response = self._post(**body)
            except (self._sdk.APIStatusError, self._sdk.APIConnectionError) as error:
                outcome = self._outcome_of(error)
                raise
            told = {"status": response.status_code, "headers": response.headers}
            outcome = Outcome(Kind.UNAVAILABLE, **told)  # This stands if the body cannot be read.
            parsed = response.parse()
            outcome = replace(completion.outcome_of(parsed), **told)
            return parsed

        create = instructor.patch(
            create=post, mode=instructor.Mode.JSON_SCHEMA, provider=instructor.Provider(self._provider)
        )
        messages = [{"role": "system", "content": request.system}, {"role": "user", "content": request.text}]
        # Instructor builds the request. Its own reading of the reply is too strict, so ours counts.
        with suppress(IncompleteOutputException, InstructorRetryException):
            # No `context`: with one, Instructor would render the transcript as a Jinja template.
            create(
                response_model=_response_model(request.schema),
                messages=messages,
                max_retries=0,
                **self._options,
            )
        return outcome

    def _outcome_of(self, error: Any) -> Outcome:
        if isinstance(error, self._sdk.APIStatusError):
            kind = kind_of_error(error.status_code, _wording(error.body))
            return Outcome(kind, status=error.status_code, headers=error.response.headers)
        # By name, because the SDKs are built on two different HTTP libraries.
        if type(error.__cause__).__name__ in ("ConnectError", "ConnectTimeout", "ProxyError"):
            return Outcome(Kind.UNREACHABLE)
        return Outcome(Kind.TIMEOUT if isinstance(error, self._sdk.APITimeoutError) else Kind.DROPPED)


def _http_client(sdk: Any, url: str) -> Any:
    try:
        with direct_if_local(url):
            return sdk.DefaultHttpxClient(follow_redirects=False)
    except OSError:
        problem = "The certificates in SSL_CERT_FILE or SSL_CERT_DIR cannot be read."
    except Exception:  # Each HTTP library has its own errors, and they can quote the proxy's password.
        problem = (
            "HTTP_PROXY, HTTPS_PROXY, ALL_PROXY or NO_PROXY cannot be used. "
            "A proxy is written as http://HOST:PORT or socks5://HOST:PORT."
        )
    raise ProviderError(f"{problem} Correct the variable, then run `compile-wiki init`.")


def _response_model(schema: type[BaseModel]) -> type[BaseModel]:
    """Ask for the schema but accept any reply, so that `parse_reply` checks live and cached ones alike."""

    class AsItCame(BaseModel, extra="allow"):
        @classmethod
        def model_json_schema(cls, *args: Any, **kwargs: Any) -> Any:
            return json.loads(schema_json(schema))

    return create_model(schema.__name__, __base__=AsItCame)


def _wording(body: Any) -> str:
    """The provider's own words about an error, without the model output that Groq adds to them."""
    error = body.get("error", body) if isinstance(body, dict) else body
    if not isinstance(error, dict):
        return str(error)
    generation = str(error.get("failed_generation", ""))
    notice = generation if generation.startswith("max completion tokens") else ""
    return " ".join(str(error.get(name, "")) for name in ("type", "code", "message", "details")) + notice
