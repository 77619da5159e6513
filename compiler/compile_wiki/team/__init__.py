"""The team's copy: a file per entry in the repository, under `.claude/knowledge/`."""
