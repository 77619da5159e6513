from contextlib import ExitStack

import pytest

from compile_wiki.core.config import Settings
from compile_wiki.core.project import Project
from compile_wiki.llm import provider as provider_module
from compile_wiki.llm.provider import open_model
from support.groq_mock import mock_groq
from support.provider import FakeProvider, in_turn


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr(provider_module, "BACKOFF_SECONDS", 0.001)


@pytest.fixture(params=["anthropic", "groq", "openai"])
def provider(request):
    return request.param


@pytest.fixture
def serve():
    """Script a provider with one function that answers, or with answers to give in turn."""
    with ExitStack() as stack:

        def serve(*answers):
            answer = answers[0] if callable(answers[0]) else in_turn(*answers)
            return stack.enter_context(FakeProvider(answer))

        yield serve


@pytest.fixture
def project(tmp_path, home):
    return Project(tmp_path / "shop", home, Settings())


@pytest.fixture
def base_url(respx_mock):
    """Where a provider's SDK finds `server`: behind respx for Groq, and on loopback for the others."""
    return lambda provider, server: mock_groq(respx_mock, server) if provider == "groq" else server.url


@pytest.fixture
def connect(project, base_url):
    def connect(provider, server, **given):
        url = base_url(provider, server)
        usual = {"api_key": "dummy-key", "model": "local" if provider == "openai" else ""}
        return open_model(project, Settings(provider=provider, base_url=url, **usual | given))

    return connect
