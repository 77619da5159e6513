"""Which files under a path may be mined."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec

from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.files import read_text
from compile_wiki.core.project import Project
from compile_wiki.hook.switches import is_excluded

TOOLS_FOLDERS = {".git", ".hg", ".svn", ".venv", "__pycache__", "node_modules"}
_SECRET = re.compile(
    r"""(?ix) \.env([.\-_].*|rc)? | id_(rsa|dsa|ecdsa|ed25519).*
    | credentials(\.json)? | secrets?\.(json|ya?ml|toml)
    | [._]netrc | \.(npmrc|pypirc|pgpass|htpasswd|git-credentials|ssh|aws|gnupg|kube)
    | .*\.(env|pem|key|p12|pfx|jks|keystore|ppk|tfvars|tfstate)"""
)

Rules = list[tuple[Path, GitIgnoreSpec]]  # Each with the folder that it is relative to. The last wins.


def walk(project: Project, top: Path) -> Iterator[tuple[Path, str]]:
    """Each file with "", and each file or folder that is left out with the reason."""
    if not top.exists():
        return
    own = {project.home.resolve(), project.wiki.resolve()}
    checkout = next((folder for folder in (top, *top.parents) if (folder / ".git").exists()), None)
    rules = _rules_in(checkout, ".git/info/exclude") if checkout else []
    for folder in reversed(top.parents):
        if folder in own:
            yield top, "compile-wiki's own"
            return
        if checkout and folder.is_relative_to(checkout):
            rules += _rules_in(folder)
    pending = [(top, rules)]
    while pending:
        path, rules = pending.pop()
        try:
            reason = "compile-wiki's own" if path in own else _reason_to_skip(path, rules, project)
            if reason or not path.is_dir():
                yield path, reason
            else:
                rules = rules + _rules_in(path)
                pending += [(child, rules) for child in sorted(path.iterdir(), reverse=True)]
        except OSError:
            yield path, "unreadable"


def _reason_to_skip(path: Path, rules: Rules, project: Project) -> str:
    if path.is_symlink():
        return "a link"  # What it leads to is either outside, or mined under its own name.
    is_folder = path.is_dir()
    if path.name in TOOLS_FOLDERS or _is_ignored(path, is_folder, rules):
        return "ignored"
    if _SECRET.fullmatch(path.name) and not (is_folder and path.name == "credentials"):
        return "may hold secrets"
    if is_folder:
        return "excluded" if is_excluded(str(path), project.settings.exclude) else ""
    is_text = not re.search("[\ud800-\udfff]", str(path))
    return "" if path.is_file() and is_text else "unreadable"


def _is_ignored(path: Path, is_folder: bool, rules: Rules) -> bool:
    slash = "/" if is_folder else ""
    for folder, spec in reversed(rules):
        name = str(path).removeprefix(str(folder)).replace(os.sep, "/").lstrip("/")
        if name and (verdict := spec.check_file(name + slash).include) is not None:
            return verdict
    return False


def _rules_in(folder: Path, name: str = ".gitignore") -> Rules:
    if not (folder / name).is_file():
        return []
    try:
        text = read_text(folder / name)
    except CompileWikiError:  # A comment in an old encoding must not switch the rules off.
        text = (folder / name).read_text("latin-1")
    lines = []
    for line in text.split("\n"):
        with suppress(ValueError, re.error):  # Like git, pass over a pattern that is not valid.
            GitIgnoreSpec.from_lines([line])
            lines.append(line)
    return [(folder, GitIgnoreSpec.from_lines(lines))]
