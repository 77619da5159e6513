"""A folder of requests and replies that stands in for a model.

A request's file is named by a hash of all that the model would see, so a changed prompt finds no reply.
"""

import json
import threading
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from compile_wiki.core.errors import BadReply, CompileWikiError, UsageError
from compile_wiki.core.files import make_private, read_text, write_text
from compile_wiki.core.learning import fingerprint
from compile_wiki.llm.request import Model, Reply, Request, estimate_tokens, parse_reply, schema_json
from compile_wiki.llm.spending import Usage

ANSWERED_BY = "answered-by.txt"
ASKED_WITH = "asked-with.json"


class Conditions(BaseModel):
    """What shapes the requests besides the cases and prompts. A replay needs the same on any machine."""

    request_tokens: int = Field(gt=0)
    embeddings: bool


class RecordedModel:
    def __init__(self, folder: Path, conditions: Conditions, live: Model | None = None) -> None:
        """`conditions` are for a new folder. A `live` model answers the requests that have no reply yet."""
        self.folder, self.live = make_private(folder), live
        self.parallel_calls = live.parallel_calls if live else 1
        has_name = (folder / ANSWERED_BY).exists()
        self.name = read_text(folder / ANSWERED_BY).strip() if has_name else f"replies in {folder.name}"
        if live and live.name != self.name:
            if any(folder.glob("*.reply.json")):
                raise UsageError(f"{folder} holds replies that are not {live.name}'s. Give a new folder.")
            self.name = live.name
            write_text(folder / ANSWERED_BY, live.name + "\n", 0o644)
            (folder / ASKED_WITH).unlink(missing_ok=True)
        self.conditions = _first_conditions(folder / ASKED_WITH, conditions)
        self.request_tokens = self.conditions.request_tokens
        self.unanswered: set[str] = set()
        self.usage = Usage()  # Estimated, since a file says nothing of tokens.
        self._lock = threading.Lock()

    def ask(self, request: Request[Reply]) -> Reply:
        schema = schema_json(request.schema)
        name = f"{request.stage}-{fingerprint(request.system, request.text, schema)[:12]}"
        asked = {"system": request.system, "text": request.text, "schema": json.loads(schema)}
        path = self.folder / f"{name}.reply.json"
        request_path = self.folder / f"{name}.request.json"
        with self._lock:
            write_text(request_path, json.dumps(asked, ensure_ascii=False) + "\n", 0o644)
        if not path.exists() and self.live:
            write_text(path, self.live.ask(request).model_dump_json(indent=1) + "\n", 0o644)
        if not path.exists():
            self.unanswered.add(name)
            raise BadReply(f"{path} does not exist.")
        text = read_text(path)
        with self._lock:
            sent = estimate_tokens(request.system + request.text + schema)
            self.usage += Usage(calls=1, input_tokens=sent, output_tokens=estimate_tokens(text))
        if (reply := parse_reply(request.schema, text)) is None:
            raise BadReply(f"{path} does not fit the schema in its request.")
        return reply


def _first_conditions(path: Path, current: Conditions) -> Conditions:
    if not path.exists():
        write_text(path, current.model_dump_json() + "\n", 0o644)
    try:
        return Conditions.model_validate_json(read_text(path))
    except ValidationError:
        raise CompileWikiError(f"{path} should read like {current.model_dump_json()}. Mend it.") from None
