"""Prompts and page templates: the project's override, else the user's, else ours.

Overrides live under our home and never in the repository, so a checkout cannot choose a prompt.
"""

import traceback
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from compile_wiki.core.errors import CompileWikiError, UsageError
from compile_wiki.core.files import asset, read_text
from compile_wiki.core.learning import fingerprint
from compile_wiki.core.project import Project

if TYPE_CHECKING:  # jinja2 is slow to import, so it is loaded only when a template is rendered.
    import jinja2

# Each template's folder, and a sample value for every variable that it may use.
_PAGE = {"name": "wiki_testing", "title": "Testing", "description": "How we test"}
_ENTRY = {"id": "k3f9x2ab", "kind": "decision", "statement": "Tests use pytest.", "date": "Feb 2026"}
SAMPLES: dict[str, tuple[str, dict[str, Any]]] = {
    "extract": ("prompts", {"topics": ["testing"]}),
    "commits": ("prompts", {"topics": ["testing"]}),
    "judge": ("prompts", {}),
    "reflect": ("prompts", {"topics": ["testing"]}),
    "errors": ("prompts", {}),
    "import": ("prompts", {"topics": ["testing"]}),
    "subjects": ("prompts", {"fewest_entries": 5}),
    "article": ("prompts", {}),
    "guards": ("prompts", {}),
    "rerank": ("prompts", {}),
    "upkeep": ("prompts", {"most_entries": 60, "review_required": False}),
    "page": ("wiki_templates", {**_PAGE, "type": "project", "overview": "Text.", "related": ["wiki_git"]}),
    "sentence": (
        "wiki_templates",
        {"text": "Tests use pytest.", "citations": ["#^k3f9x2ab"], "see": _PAGE, "unconfirmed": True},
    ),
    "entry": (
        "wiki_templates",
        {**_ENTRY, "why": "Why.", "fix": "Fix.", "topic": "testing", "trust": "assistant", "pinned": True},
    ),
    "index": ("wiki_templates", {"pages": [_PAGE], "more": 1}),
    "claude_md": (
        "wiki_templates",
        {"pitfalls": ["A."], "patterns": ["B."], "links": [{"title": "git", "path": "git/"}], "folder": "./"},
    ),
}
# The old name still works, and so does an override that was saved under it.
RENAMED = {"overview": "article"}


def places(project: Project, name: str) -> tuple[Path, Path, Path]:
    """Where the template may be: for this project, for all projects, and as shipped."""
    if name not in SAMPLES:
        raise UsageError(f"There is no prompt or template {name!r}. Choose from {', '.join(SAMPLES)}.")
    file = f"{SAMPLES[name][0]}/{name}.md.j2"
    return _as_saved(project.folder / file), _as_saved(project.home / file), asset(file)


def _as_saved(override: Path) -> Path:
    for old, new in RENAMED.items():
        former = override.with_name(f"{old}.md.j2")
        if override.name == f"{new}.md.j2" and former.exists() and not override.exists():
            return former
    return override


class Template:
    def __init__(self, path: Path, compiled: Path | None = None) -> None:
        """`compiled` is a folder in which to keep the template's code, since compiling it is slow."""
        # A space after a tag, which no editor shows, would keep the line break that the tag swallows.
        self.source = "\n".join(line.rstrip() for line in read_text(path).split("\n"))
        self.path, self.compiled = path, compiled
        self.version = fingerprint(self.source)[:8]
        self.is_override = not path.is_relative_to(asset(path.parent.name))

    @classmethod
    def of(cls, project: Project, name: str) -> "Template":
        path = next(path for path in places(project, name) if path.exists())
        folder, _ = SAMPLES[name]
        return cls(path, project.folder / "compiled" if folder == "wiki_templates" else None)

    def render(self, **values: Any) -> str:
        try:
            return _compile(self.source, self.compiled).render(values).strip()
        except Exception as error:  # An expression in a template can raise anything.
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == "<template>" and frame.lineno]
            line = lines[-1] if lines else 1
            line = getattr(error, "lineno", None) or line  # A syntax error knows its own line.
            raise self.broken(str(error).rstrip("."), line) from None

    def check(self, name: str) -> None:
        """Refuse a template that would fail later, also in a branch that the sample does not take."""
        values = SAMPLES[name][1]
        if not self.render(**values):
            raise self.broken("it is empty")
        from jinja2 import meta

        variables = meta.find_undeclared_variables(_environment().parse(self.source))
        if unknown := variables - set(values):
            variable = min(unknown)
            line = self.source.count("\n", 0, self.source.find(variable)) + 1
            raise self.broken(f"{variable!r} is undefined", line)

    def broken(self, reason: str, line: int = 1) -> CompileWikiError:
        return CompileWikiError(
            f"{self.path}:{line}: {reason}. Mend it, or go back to ours with `compile-wiki prompts reset`."
        )


@cache
def _compile(source: str, folder: Path | None) -> "jinja2.Template":
    from jinja2 import DictLoader, FileSystemBytecodeCache, __version__

    jinja = _environment()
    if folder:
        name = fingerprint(source, __version__)
        jinja.loader, jinja.bytecode_cache = DictLoader({name: source}), FileSystemBytecodeCache(str(folder))
        with suppress(Exception):  # The folder only saves time. A fault of the template comes again below.
            folder.mkdir(mode=0o700, exist_ok=True)
            return jinja.get_template(name)
    return jinja.from_string(source)


def _environment() -> "jinja2.Environment":
    from jinja2 import StrictUndefined
    from jinja2.sandbox import SandboxedEnvironment

    return SandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
