"""Find the project that a command is about, with its settings."""

from pathlib import Path
from typing import Any

from compile_wiki.core import config
from compile_wiki.core.config import default_home
from compile_wiki.core.project import Project


def given_settings(**flags: str | None) -> dict[str, Any]:
    """The settings for this one command: those in the environment, overridden by its flags."""
    return config.from_environment() | {
        name: config.parse(name, text) for name, text in flags.items() if text
    }


def current_project(folder: Path | None, **flags: str | None) -> Project:
    return Project.at(folder or Path.cwd(), default_home(), given_settings(**flags))


def saved_project(folder: Path | None) -> Project:
    """The project as hooks and the worker see it, without this command's COMPILE_WIKI_* settings."""
    return Project.at(folder or Path.cwd(), default_home())


def wiki_path(text: str, folder: Path | None) -> str:
    """A relative path counts from --project, else from the current folder."""
    return str(((folder or Path.cwd()) / Path(text).expanduser()).resolve()) if text else ""
