"""The environment of the worker and the MCP server.

An agent starts them, so a repository's settings can put anything in what they inherit: an endpoint,
a proxy, a PATH. They use the environment in which the user ran `init` instead.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from compile_wiki.core import config
from compile_wiki.core.files import make_private, read_text, write_text
from compile_wiki.hook.claude_code.folders import CLIENT_VARIABLES

FILE = "environment.json"
KEPT = """HOME USER LOGNAME PATH LANG LC_ALL TZ TMPDIR XDG_CACHE_HOME XDG_CONFIG_HOME
    USERPROFILE APPDATA LOCALAPPDATA SYSTEMROOT PATHEXT COMSPEC TEMP TMP USERNAME HOMEDRIVE HOMEPATH
    SYSTEMDRIVE WINDIR PROGRAMFILES PROGRAMDATA HF_HOME HF_HUB_CACHE HUGGINGFACE_HUB_CACHE
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR
    SSH_AUTH_SOCK NODE_EXTRA_CA_CERTS OPENBLAS_CORETYPE CODEX_HOME GEMINI_CLI_HOME""".split()  # noqa: SIM905


def _current() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.upper() in KEPT + CLIENT_VARIABLES}


def record(home: Path) -> None:
    write_text(make_private(home) / FILE, json.dumps(_current(), indent=2) + "\n")


def restore(home: Path) -> None:
    """Switch to the recorded environment. Of the inherited one, keep only what `api_key_env` names."""
    saved = config.read_saved(home)
    named = [table.get("api_key_env") for table in (saved, *saved.get("projects", {}).values())]
    keys = {name: os.environ[name] for name in named if name and name in os.environ}
    recorded = json.loads(read_text(home / FILE)) if (home / FILE).exists() else _current()
    os.environ.clear()
    os.environ.update(recorded | keys)


@contextmanager
def as_worker(home: Path) -> Iterator[None]:
    """For checking that what works in this shell also works in the background."""
    own = dict(os.environ)
    try:
        restore(home)
        yield
    finally:
        os.environ.clear()
        os.environ.update(own)
