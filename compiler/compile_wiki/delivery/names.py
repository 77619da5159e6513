"""The files and symbols that a learning is about, by which hooks bring it back, and how much each tells."""

import math
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path, PurePosixPath

from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.git.run import run_git
from compile_wiki.core.learning import Learning
from compile_wiki.core.text.markdown import pieces
from compile_wiki.hook.shared.keywords import WHOLE, is_plain, names, stem, terms
from compile_wiki.hook.shared.matching import HINT, MARKS, NAME
from compile_wiki.hook.shared.recall import ON_CHANGE, ON_READ, SMALL_BYTES
from compile_wiki.upkeep.words import symbols_in

MOST_BYTES = 200_000
FEW_DEFINITIONS, MOST_DEFINITIONS = 10, 40
SAMPLE_FILES, SAMPLE_CHARS = 200, 20_000
RARE_FILES = 5  # A word in no more of the sampled files than this has its full weight.
LEAST_FILES = 30  # Fewer do not show which words are common.
# What is code even outside a code span: `merge_tags`, `useCart`, `under2camel`, `advance()`.
_SYMBOL = re.compile(r"(?<![\w./-])(?:\w*[a-zA-Z]_\w+|[a-z]+[A-Z\d][a-z]\w+|\w+(?=\(\)))(?![\w/-])", re.ASCII)
_DEFINITION = re.compile(
    r"(?m)^(?:\w+ ){0,3}(?:def|class|func|function|fn|fun|type|interface|struct|const) "
    r"(?:\([^()\n]*\) )?([A-Za-z]\w*)"
)


def symbols(learning: Learning) -> list[str]:
    """The names in it that cannot be taken for plain words."""
    return [name for name in _all_symbols(learning) if not is_plain(name)]


def _all_symbols(learning: Learning) -> list[str]:
    text = learning.text()
    spans = [part.strip("` ") for part, is_code in pieces(text) if is_code]
    return symbols_in(text) + _SYMBOL.findall(text) + [span for span in spans if span.isidentifier()]


def as_terms(learning: Learning, root: Path) -> list[str]:
    """Its names, and hints: names that are also plain words, or that its files define."""
    own = _all_symbols(learning)
    files = [PurePosixPath(path) for path in learning.all_files() if PurePosixPath(path).suffix]
    definitions = {file: _definitions(root, file) for file in files}
    # A file that does many things is named for many reasons, so its name counts only as a word does.
    telling = [file for file in files if len(definitions[file]) <= FEW_DEFINITIONS]
    hints = [name for name in own if is_plain(name)] + [file.stem for file in telling]
    # A bug report names the function, where the learning may only have been filed under its file.
    defined = {name for file in files for name in definitions[file]}
    said = {name.lower() for name in own + names(learning.text())}
    if len(defined) > MOST_DEFINITIONS or any(name.lower() in said for name in defined):
        defined = set()
    found = {NAME + name.strip("._").lower() for name in symbols(learning) + [file.name for file in telling]}
    if len(defined) <= FEW_DEFINITIONS:
        hints += defined
    else:  # It is hardly about any given one of so many, so each counts only as a word does.
        found |= {WHOLE + name.lower() for name in defined}
    found |= {HINT + hint.lower() for hint in hints}
    return list(found | {HINT + stem(hint.lower()) for hint in hints if is_plain(hint)})


def common_words(root: Path) -> dict[str, float]:
    """The stems and names that are all over the project's files, each with its worth from 0 to 1."""
    try:
        paths = run_git(root, "ls-files", "-z", ours=False).decode(errors="replace").split("\0")
    except (CompileWikiError, OSError):  # No repository, or it has gone.
        return {}
    sample = paths[:: math.ceil(len(paths) / SAMPLE_FILES)]
    texts = [_text(root, path, SAMPLE_CHARS) for path in sample]
    texts = [text for text in texts if text and "\0" not in text]
    if len(texts) < LEAST_FILES:
        return {}
    counts = Counter(
        word for text in texts for word in {term.lstrip(MARKS) for term in terms(text) + names(text)}
    )
    full = math.log(len(texts) / RARE_FILES)
    return {word: math.log(len(texts) / count) / full for word, count in counts.items() if count > RARE_FILES}


def occasion(learning: Learning) -> str:
    """When even a large file brings it, or "" if it must bear on the task or on the change."""
    if learning.origin == "commit":
        return ON_READ
    is_for_the_whole_file = learning.is_rule and not symbols(learning)
    if is_for_the_whole_file or learning.kind == "pitfall" or learning.pinned or learning.reviewed:
        return ON_CHANGE
    return ""


def has_its_file(learning: Learning, root: Path) -> bool:
    """Whether a file that exists will bring it. A script that it says to run is never opened for that."""
    commands = " ".join(part for part, is_code in pieces(learning.text()) if is_code and " " in part)
    paths = learning.files if learning.is_rule else learning.all_files()
    files = [file for path in paths if path not in commands and (file := _file_in(root, path))]
    if files and (occasion(learning) or symbols(learning)):
        return True
    return any(file.stat().st_size <= SMALL_BYTES for file in files)


def _file_in(root: Path, path: str | PurePosixPath) -> Path | None:
    """None if there is no such file, or if the path leads out of the project."""
    with suppress(OSError, ValueError, RuntimeError):
        file = (root / path).resolve()
        if file.is_file() and file.is_relative_to(root.resolve()):
            return file
    return None


def _definitions(root: Path, path: PurePosixPath) -> set[str]:
    """The public names that the file defines at its top level."""
    return set(_DEFINITION.findall(_text(root, path, MOST_BYTES)))


def _text(root: Path, path: str | PurePosixPath, most: int) -> str:
    if file := _file_in(root, path):
        with suppress(OSError), file.open(encoding="utf-8", errors="replace") as source:
            return source.read(most)
    return ""
