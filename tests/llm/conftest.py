from contextlib import ExitStack

import pytest

from compile_wiki.config import Settings
from compile_wiki.llm import provider as provider_module
from compile_wiki.llm.provider import open_model
from compile_wiki.project import Project
from support.provider import FakeProvider, in_turn


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr(provider_module, "BACKOFF_SECONDS", 0.001)


@pytest.fixture(params=["anthropic", "groq", "openai"])
def provider(request):
    return request.param


@pytest.fixture
def serve():
    """Start a server with one function that answers, or with answers to give in turn."""
    with ExitStack() as stack:
        yield lambda *answers: stack.enter_context(
            FakeProvider(answers[0] if callable(answers[0]) else in_turn(*answers))
        )


@pytest.fixture
def project(tmp_path, home):
    return Project(tmp_path / "shop", home, Settings())


@pytest.fixture
def connect(project):
    def connect(provider, server, **given):
        usual = {"api_key": "dummy-key", "model": "local" if provider == "openai" else ""}
        return open_model(project, Settings(provider=provider, base_url=server.url, **usual | given))

    return connect
