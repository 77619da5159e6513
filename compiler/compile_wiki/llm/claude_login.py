"""A Claude Code login that is exported in the shell. The worker does not inherit it, so `init` saves it."""

import json
import os
from pathlib import Path

from compile_wiki.core import config
from compile_wiki.core.errors import ProviderError
from compile_wiki.core.files import read_text

NAME = "claude-login.json"
TOKENS = ("CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY")
# Each cloud's switch, and how the names of its other variables start.
CLOUDS = {
    "CLAUDE_CODE_USE_BEDROCK": ("AWS_", "CLAUDE_CODE_SKIP_BEDROCK_"),
    "CLAUDE_CODE_USE_VERTEX": ("GOOGLE_", "GCLOUD_", "CLOUD_ML_", "VERTEX_", "CLAUDE_CODE_SKIP_VERTEX_"),
    "CLAUDE_CODE_USE_FOUNDRY": ("AZURE_", "CLAUDE_CODE_SKIP_FOUNDRY_"),
}


def exported() -> dict[str, str]:
    """The variables that make up this shell's login, with its endpoint. Empty if it exports none."""
    logins = [name for name in (*TOKENS, *CLOUDS) if os.environ.get(name, "") not in ("", "0", "false")]
    if not logins:
        return {}
    starts = ["ANTHROPIC_", *logins]
    for name in logins:
        starts += CLOUDS.get(name, ())
    return {name: value for name, value in sorted(os.environ.items()) if name.startswith(tuple(starts))}


def file(home: Path) -> Path:
    return config.key_file(home, NAME)


def saved(home: Path) -> dict[str, str]:
    if not file(home).exists():
        return {}
    try:
        return {name: str(value) for name, value in json.loads(read_text(file(home))).items()}
    except (ValueError, AttributeError):
        raise ProviderError(f"{file(home)} is damaged. Delete it, and run `compile-wiki init`.") from None


def save(home: Path) -> None:
    config.save_key(home, NAME, json.dumps(exported(), indent=2) + "\n")
