"""Put the contents, the style and the scripts into one file that can load nothing else."""

import base64
import hashlib
import json
from pathlib import Path
from string import Template
from typing import Any

from compile_wiki.core.errors import UsageError
from compile_wiki.core.files import read_text, write_text

FILE = "report.html"
WEB = Path(__file__).parent / "web"
STYLES = ("frame.css", "views.css")
SCRIPTS = (
    *("place.js", "elements.js", "contents.js", "entries.js", "repeats.js", "plots.js", "overview.js"),
    *("review.js", "graph.js", "search.js", "views.js", "main.js"),
)


def write(path: Path, contents: dict[str, Any]) -> None:
    """The contents go in as JSON alone. The scripts make text nodes of them, and never markup."""
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} is not a file. Name one, such as {FILE}.")
    if not path.parent.is_dir():
        raise UsageError(f"There is no folder {path.parent}. Create it, or write the report elsewhere.")
    style, script = ("\n".join(read_text(WEB / name) for name in names) for names in (STYLES, SCRIPTS))
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    # With no "<", nothing in the JSON can end its element.
    data = json.dumps(contents, separators=(",", ":")).replace("<", "\\u003c")
    page = Template(read_text(WEB / "page.html"))
    write_text(path, page.substitute(policy=policy, style=style, script=script, contents=data))


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
