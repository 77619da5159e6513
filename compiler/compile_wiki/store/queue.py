"""Work on its way in: what hooks queued, how far each transcript was read, and the chunks left."""

import json
from collections.abc import Container
from dataclasses import dataclass
from typing import Any

from compile_wiki.store.database import Table

MAX_TRIES = 3  # After this many bad replies a chunk is parked: kept until the model or prompt changes.


@dataclass(frozen=True)
class Job:
    path: str
    session: str
    due: float
    ended: bool
    retry_at: float = 0


@dataclass
class StoredChunk:
    number: int
    transcript: str
    body: dict[str, Any]
    candidates: list[dict[str, Any]] | None  # None until it has been extracted.


class Queue(Table):
    def jobs(self) -> list[Job]:
        return [Job(*row) for row in self.db.run("SELECT * FROM jobs ORDER BY due")]

    def put_job(self, job: Job) -> None:
        self.db.run("INSERT OR REPLACE INTO jobs VALUES (?, ?, ?, ?, ?)", *vars(job).values())

    def postpone(self, job: Job, retry_at: float) -> None:
        self.db.run("UPDATE jobs SET retry_at = ? WHERE path = ? AND due = ?", retry_at, job.path, job.due)

    def finish_job(self, job: Job) -> None:
        """A job that a hook has renewed in the meantime stays."""
        self.db.run("DELETE FROM jobs WHERE path = ? AND due = ?", job.path, job.due)

    def stamps(self) -> dict[str, list[int]]:
        """The time and size that each transcript had when it was last read."""
        rows = self.db.run("SELECT path, modified, size FROM transcripts")
        return {path: [modified, size] for path, modified, size in rows}

    def position(self, path: str) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        """The reader's cursor, and the last lines before it."""
        row = self.db.run("SELECT cursor, tail FROM transcripts WHERE path = ?", path).fetchone()
        return (json.loads(row[0]), json.loads(row[1])) if row else ({}, [])

    def advance(
        self, path: str, stamp: list[int], cursor: dict[str, Any], tail: list[dict[str, Any]]
    ) -> None:
        self.db.run(
            "INSERT INTO transcripts (path, modified, size, cursor, tail) VALUES (?, ?, ?, ?, ?)"
            " ON CONFLICT DO UPDATE SET modified = excluded.modified, size = excluded.size,"
            " cursor = excluded.cursor, tail = excluded.tail",
            path,
            *stamp,
            json.dumps(cursor),
            json.dumps(tail),
        )

    def take_unseen(self, path: str, lines: list[str]) -> set[str]:
        """The lines that no transcript has shown before. A fork repeats its parent's."""
        transcript = self.db.value("SELECT number FROM transcripts WHERE path = ?", path)
        sql = "INSERT OR IGNORE INTO seen VALUES (?, ?)"
        return {line for line in lines if self.db.run(sql, line, transcript).rowcount}

    def transcript_of(self, line: str) -> str | None:
        sql = "SELECT path FROM seen JOIN transcripts ON number = transcript WHERE line = ?"
        path: str | None = self.db.value(sql, line)
        return path

    def take_back(self, lines: set[str]) -> None:
        """Forget that these lines were read, and take them out of the chunks that are left."""
        self.db.run("DELETE FROM seen WHERE line IN (SELECT value FROM json_each(?))", json.dumps([*lines]))
        for chunk in map(self.chunk, self.db.column("SELECT number FROM chunks")):
            kept = {
                name: [line for line in chunk.body[name] if line["id"] not in lines]
                for name in ("lines", "earlier")
            }
            if not kept["lines"]:
                self.remove_chunk(chunk)
            elif (body := chunk.body | kept) != chunk.body:
                text = json.dumps(body, ensure_ascii=False)
                self.db.run("UPDATE chunks SET body = ? WHERE number = ?", text, chunk.number)
                if chunk.candidates:
                    left = [one for one in chunk.candidates if one["evidence"]["line"] not in lines]
                    self.save_candidates(chunk, left)

    def rewind(self, path: str) -> None:
        """Forget that the transcript was read."""
        self.db.run(
            "DELETE FROM seen WHERE transcript = (SELECT number FROM transcripts WHERE path = ?)", path
        )
        self.db.run("DELETE FROM chunks WHERE transcript = ?", path)
        self.db.run("DELETE FROM transcripts WHERE path = ?", path)

    def add_chunk(self, transcript: str, body: dict[str, Any]) -> StoredChunk:
        text = json.dumps(body, ensure_ascii=False)
        added = self.db.run("INSERT INTO chunks (transcript, body) VALUES (?, ?)", transcript, text)
        return StoredChunk(added.lastrowid or 0, transcript, body, None)

    def chunk_numbers(self, transcripts: Container[str]) -> list[int]:
        """The chunks of these transcripts that are not parked, in the order that they were read."""
        rows = self.db.run("SELECT number, transcript FROM chunks WHERE tries < ?", MAX_TRIES)
        return [number for number, transcript in rows if transcript in transcripts]

    def chunk(self, number: int) -> StoredChunk:
        sql = "SELECT transcript, body, candidates FROM chunks WHERE number = ?"
        transcript, body, candidates = self.db.run(sql, number).fetchone()
        extracted = json.loads(candidates) if candidates else None
        return StoredChunk(number, transcript, json.loads(body), extracted)

    def save_candidates(self, chunk: StoredChunk, candidates: list[dict[str, Any]]) -> None:
        chunk.candidates = candidates
        text = json.dumps(candidates, ensure_ascii=False)
        self.db.run("UPDATE chunks SET candidates = ? WHERE number = ?", text, chunk.number)

    def count_try(self, chunk: StoredChunk) -> None:
        self.db.run("UPDATE chunks SET tries = tries + 1 WHERE number = ?", chunk.number)

    def unpark(self) -> set[str]:
        """Give every chunk new tries, and return the transcripts that had parked ones."""
        transcripts = self.db.column("SELECT transcript FROM chunks WHERE tries >= ?", MAX_TRIES)
        self.db.run("UPDATE chunks SET tries = 0")
        return set(transcripts)

    def remove_chunk(self, chunk: StoredChunk) -> None:
        self.db.run("DELETE FROM chunks WHERE number = ?", chunk.number)

    def unfinished(self) -> set[str]:
        """The transcripts that have chunks left."""
        return set(self.db.column("SELECT transcript FROM chunks"))

    def just_parked(self) -> list[int]:
        """The parked chunks that have not had their last chance."""
        return self.db.column("SELECT number FROM chunks WHERE tries = ?", MAX_TRIES)

    def count_parked(self) -> int:
        return int(self.db.value("SELECT count(*) FROM chunks WHERE tries >= ?", MAX_TRIES))
