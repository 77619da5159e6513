import gc
import io
import json
import os
import shutil
import socket
import subprocess
from functools import partial
from pathlib import Path

import pytest

from compile_wiki.cli import main
from compile_wiki.core.config import default_home
from support import REPOSITORY, require
from support.hooks import dismiss_worker
from support.models import ScriptedProvider
from support.wiki import Wiki

KEPT = ("PATH", "LANG", "LC_", "TMPDIR", "SYSTEMROOT", "OPENBLAS_", "PYTEST_", "PYENV_")
CLIENT = os.environ.get("CLAUDE_BIN", "")
CODEX, GEMINI = os.environ.get("CODEX_BIN", ""), os.environ.get("GEMINI_BIN", "")
DATA = Path(os.environ.get("TEST_DATA", REPOSITORY.parent / "shared" / "data"))
SLOW_FIXTURES = {"browser", "claude_bin", "codex_bin", "gemini_bin", "data"}

# The SDKs define so many classes that, at the default threshold, Python keeps rescanning them for garbage.
gc.set_threshold(50_000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark each test that needs the browser, a real client or the public data as slow."""
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def user_home(tmp_path, monkeypatch):
    """Give every test a scratch home, a scrubbed environment and no way out but loopback."""
    for name in list(os.environ):
        if not name.startswith(KEPT):
            monkeypatch.delenv(name)
    folder = tmp_path.resolve() / "home"
    (folder / ".claude").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(folder / ".claude"))
    monkeypatch.setenv("COMPILE_WIKI_HOME", str(folder / ".compile-wiki"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")

    # A `claude` on the developer's PATH is logged in, so it is hidden behind one that refuses.
    guard = tmp_path / "guard" / "claude"
    guard.parent.mkdir()
    guard.write_text("#!/bin/sh\necho 'tests use the claude_bin fixture' >&2\nexit 97\n")
    guard.chmod(0o755)
    monkeypatch.setenv("PATH", f"{guard.parent}{os.pathsep}{os.environ['PATH']}")
    # Nor may `init` find the developer's other agents.
    monkeypatch.setattr("compile_wiki.agents.agent.which", partial(shutil.which, path=guard.parent))

    # Child processes meet a proxy that is not there; this process cannot look a name up.
    for name in ("HTTP_PROXY", "HTTPS_PROXY"):
        monkeypatch.setenv(name, "http://127.0.0.1:9")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1,localhost")
    # No test uses TLS, and every HTTP client would spend 0.2 s on loading the usual certificates.
    monkeypatch.setenv("SSL_CERT_DIR", str(guard.parent))
    look_up = socket.getaddrinfo

    def loopback_only(host, *args, **kwargs):
        assert host in ("127.0.0.1", "localhost", None), f"a test tried to reach {host}"
        return look_up(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture
def home(user_home):
    """COMPILE_WIKI_HOME."""
    return user_home / ".compile-wiki"


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """A git repository with one commit, as the current directory."""
    folder = tmp_path.resolve() / "shop"
    folder.mkdir()
    for args in (["init", "-q", "-b", "main"], ["commit", "-q", "--allow-empty", "-m", "Start"]):
        subprocess.run(["git", *args], cwd=folder, check=True)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def data():
    """The folder of public transcripts and benchmarks, which is not part of this repository."""
    require(DATA.is_dir(), "needs the public data: set TEST_DATA to its folder")
    return DATA


@pytest.fixture
def claude_bin(tmp_path, user_home):
    """The real client from npm, which then is also the `claude` on PATH."""
    require(bool(CLIENT), "needs the Claude Code client: set CLAUDE_BIN")
    guard = tmp_path / "guard" / "claude"
    guard.unlink()
    guard.symlink_to(Path(CLIENT).resolve())
    return CLIENT


@pytest.fixture
def codex_bin():
    require(bool(CODEX), "needs the Codex CLI client: set CODEX_BIN")
    return CODEX


@pytest.fixture
def gemini_bin():
    require(bool(GEMINI), "needs the Gemini CLI client: set GEMINI_BIN")
    return GEMINI


@pytest.fixture
def embeddings(monkeypatch, user_home):
    """Make the real embedding model available. Without this fixture, tests run on keywords."""
    cache = REPOSITORY / ".cache" / "huggingface"
    require(any(cache.rglob("*.onnx")), "needs the embedding model, which `make test` downloads")
    monkeypatch.setenv("HF_HOME", str(cache))


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run a command in this process. It must exit with `status`; with --json, the JSON is returned."""

    def run(*args, status=0, input=""):
        capsys.readouterr()
        monkeypatch.setattr("sys.stdin", io.StringIO(input))
        code = main([str(arg) for arg in args])
        out, err = capsys.readouterr()
        assert "hit a bug" not in err, (default_home() / "logs" / "compile-wiki.log").read_text()
        assert code == status, out + err
        return json.loads(out) if "--json" in args else out + err

    return run


@pytest.fixture
def init(cli):
    """Run `init` for a test that fires hooks. No worker outlives the test."""
    yield lambda *args, **options: cli("init", "--no-download", *args, **options)
    dismiss_worker()


@pytest.fixture
def provider(monkeypatch):
    """A scripted model behind the real Groq SDK, chosen for the commands of this test."""
    with ScriptedProvider() as server:
        for name, value in {"PROVIDER": "groq", "BASE_URL": server.url, "API_KEY": "dummy"}.items():
            monkeypatch.setenv(f"COMPILE_WIKI_{name}", value)
        yield server


@pytest.fixture
def wiki(cli, repo):
    return Wiki(cli, repo)
