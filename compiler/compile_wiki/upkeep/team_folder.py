"""Lint the team's folder, with no store and no home, as a team's CI does."""

from pathlib import Path

from compile_wiki.core.git.repository import Repository
from compile_wiki.core.text.redact import Redactor
from compile_wiki.hook.identity import checkout_of
from compile_wiki.hook.shared.team import FOLDER
from compile_wiki.team.folder import read
from compile_wiki.upkeep import losses
from compile_wiki.upkeep.findings import Finding, among, broken_links


def findings(folder: Path) -> list[Finding]:
    checkout = Path(checkout_of(str(folder)) or folder)
    team = read(checkout, Redactor(()))
    entries, repository = list(team.entries.values()), Repository(checkout)
    places = {entry.id: f"{FOLDER}/{name}" for name, entry in team.entries.items()}
    problems = [problem.partition(": ") for problem in team.problems]
    found = [Finding("malformed", place, message) for place, _, message in problems]
    found += among(entries, lambda: losses.find(repository, entries), lambda entry: places[entry.id])
    for place in places.values():
        found += broken_links(checkout / place, place, checkout)
    return found
