"""Choose a page for a statement by its words, and for a failure by its command."""

import re
from itertools import takewhile

from compile_wiki.core.learning import GENERAL

TOOLING = "tooling"
# On a tie the earlier topic wins.
_WORDS = {
    "testing": r"tests?|testing|pytest|jest|vitest|unittest|fixtures?|mocks?|coverage|e2e|flaky",
    "release": r"releas\w+|deploy\w*|publish\w*|changesets?|changelog|versions?|bumps?|staging|production",
    "tooling": r"npm|pnpm|yarn|bun|uv|pip|poetry|cargo|docker|make(?= \w+`)|lint\w*|ruff|eslint|prettier|mypy"
    r"|install\w*|dependenc\w+|build\w*|ci|scripts?|formatter|^use \S+(?=, not )",
    "git": r"git|commit\w*|branch\w*|merg\w+|rebas\w+|push\w*|prs?|pull requests?|github|squash\w*",
    "docs": r"docs?|document\w*|readme|diagrams?",
    "data": r"databases?|db|sql\w*|postgres\w*|migrations?|alembic|schemas?|quer(?:y|ies)|tables?|columns?"
    r"|money|cents|timestamps?|utc",
    "code-style": r"style|naming|names?|comments?|docstrings?|indent\w*|tabs|quotes|imports?|types?|typing"
    r"|functions?|variables?|class(?:es)?|log\w*|exceptions?|\w+[_ -]?case",
    "architecture": r"architecture|modules?|packages?|layers?|services?|api|endpoints?|handlers?|interfaces?"
    r"|components?|plugins?|routes?",
    "workflow": r"ask|plans?|review\w*|agents?|subagents?|approv\w+|explain|repl(?:y|ies)|summar\w+",
}
_PATTERNS = {topic: re.compile(rf"\b(?:{words})\b", re.IGNORECASE) for topic, words in _WORDS.items()}


def topic_of(text: str) -> str:
    counts = {topic: len(pattern.findall(text)) for topic, pattern in _PATTERNS.items()}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] else GENERAL


def topic_of_command(command: str) -> str:
    """By the program and its subcommands, as in `npm run test`. Paths, flags and quoted text say nothing."""
    program, *arguments = command.split() or [""]
    subcommands = takewhile(re.compile(r"-m|[a-z][\w:-]*").fullmatch, arguments)
    words = " ".join([program.rpartition("/")[2], *subcommands])
    if re.match(r"(?:git|gh)\b", words):
        return "git"
    # A runner such as `npm` is tooling, so what it runs comes first.
    for topic in ("testing", "release", "data"):
        if _PATTERNS[topic].search(words):
            return topic
    return TOOLING
