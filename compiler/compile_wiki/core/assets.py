"""Find the prompts, templates, hook files and fixtures that ship with the package."""

from pathlib import Path

PACKAGE = Path(__file__).parents[1]


def asset(name: str) -> Path:
    """A wheel holds them under `_data`; a checkout, at the top of the repository."""
    packaged = PACKAGE / "_data"
    return (packaged if packaged.is_dir() else PACKAGE.parents[1]) / name
