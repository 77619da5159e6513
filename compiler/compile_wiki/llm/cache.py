"""Valid replies, kept by the content of their request, so that no request is paid for twice."""

import hashlib
import json
import time
import uuid
from contextlib import suppress
from pathlib import Path

from compile_wiki.core.config import Settings
from compile_wiki.core.files import make_private, put_in_place, write_draft
from compile_wiki.llm.request import Reply, Request, parse_reply, schema_json

KEPT_SECONDS = 30 * 86_400


class ReplyCache:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self._folder = folder
        self._model = (settings.provider, settings.model, settings.base_url)
        self._pruned = False

    def get(self, request: Request[Reply]) -> Reply | None:
        try:
            return parse_reply(request.schema, self._path(request).read_bytes().decode())
        except (OSError, UnicodeDecodeError):
            return None

    def put(self, request: Request[Reply], text: str) -> None:
        path = self._path(request)
        draft = make_private(self._folder) / f".{uuid.uuid4().hex}.draft"
        write_draft(path, text, draft)
        put_in_place(draft, path)
        if not self._pruned:
            self._pruned = True
            self._prune()

    def _prune(self) -> None:
        oldest = time.time() - KEPT_SECONDS
        for path in self._folder.iterdir():
            with suppress(OSError):
                if path.stat().st_mtime < oldest:
                    path.unlink()

    def _path(self, request: Request[Reply]) -> Path:
        content = json.dumps([*self._model, request.system, request.text, schema_json(request.schema)])
        return self._folder / f"{hashlib.sha256(content.encode()).hexdigest()}.json"
