"""The team's copy: a file per entry in the repository, under `.claude/knowledge/`."""

from compile_wiki.team.folder import read_folder

__all__ = ["read_folder"]
