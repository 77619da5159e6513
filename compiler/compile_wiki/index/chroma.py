"""The vector index. It holds document numbers and vectors, never text.

Embedded Chroma is damaged when two processes hold it, and can crash on damaged files. So each use
locks, checks the files against a manifest, opens, catches up with the store, and closes.
"""

import json
import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from compile_wiki.files import write_text
from compile_wiki.hook.snapshot import stamp
from compile_wiki.index import embeddings
from compile_wiki.project import Project
from compile_wiki.store import Store
from compile_wiki.store.documents import Document, Type

if TYPE_CHECKING:
    from compile_wiki.index.embeddings import Vectors

log = logging.getLogger(__name__)

BATCH = 512
NO_MODEL = "Matching by keywords only. `compile-wiki doctor --download` fetches the embedding model."
# Chroma replays all that it has not yet saved on every open, and we open it for every use.
HNSW = {"space": "cosine", "sync_threshold": 32, "ef_search": 200}

Hits = list[tuple[Document, float]]


class Index:
    """When it cannot work, it finds nothing, and `limitation` says why."""

    def __init__(self, project: Project, store: Store) -> None:
        self.project, self.store = project, store
        self.folder = project.folder / "chroma"
        self.manifest_path = project.folder / "chroma.json"
        self.model = embeddings.model_folder(project.settings.embedding_model)
        self.limitation = NO_MODEL if project.settings.embedding_model and not self.model else ""

    def embed(self, texts: list[str]) -> "Vectors | None":
        if not self.model or not texts:
            return None
        try:
            return embeddings.load(self.model).embed(texts)
        except Exception as error:  # onnxruntime and tokenizers have no base class of their own.
            self._give_up(f"the embedding model in {self.model} does not run", error)
            return None

    def nearest(self, vectors: "Vectors", types: list[Type], limit: int) -> list[Hits]:
        """For each vector, the closest documents of each type, with their cosines."""
        hits: list[Hits] = [[] for _ in vectors]

        def query(collection: Any) -> None:
            found = collection.query(query_embeddings=vectors, n_results=limit, include=["distances"])
            for own, numbers, distances in zip(hits, found["ids"], found["distances"], strict=True):
                documents = (self.store.documents.get(int(number)) for number in numbers)
                own += [(d, 1 - distance) for d, distance in zip(documents, distances, strict=True) if d]

        self._use(types, query)
        return [sorted(dict(own).items(), key=lambda hit: -hit[1]) for own in hits]

    def catch_up(self, types: list[Type], on_progress: Callable[[int], None] | None = None) -> None:
        self._use(types, lambda collection: None, on_progress)

    def erase(self) -> None:
        with self.project.lock("index"):
            self._wipe()

    def _use(
        self, types: list[Type], work: Callable[[Any], None], on_progress: Callable[[int], None] | None = None
    ) -> None:
        types = [type for type in types if self.store.documents.count(type)]
        if not self.model or not types:
            return
        with self.project.lock("index"):
            for is_last_try in (False, True):
                try:
                    with self._open() as (client, indexed):
                        for type in types:
                            work(self._current(client, type, indexed, on_progress))
                    return
                except (KeyboardInterrupt, SystemExit):
                    raise
                except BaseException as error:  # A panic in Chroma's Rust is no Exception.
                    if is_last_try or self.project.settings.chroma_url:
                        place = self.project.settings.chroma_url or self.folder
                        self._give_up(f"Chroma at {place} does not work", error)
                        return
                    self._wipe()

    @contextmanager
    def _open(self) -> Iterator[tuple[Any, dict[str, int]]]:
        """Yield the client, and for each type the last document number in the index."""
        settings = self.project.settings
        made_for = [self.store.db.recall("identity"), settings.embedding_model, settings.chroma_url]
        try:
            manifest = json.loads(self.manifest_path.read_bytes())
            is_sound = manifest["made_for"] == made_for and manifest["files"] == self._files()
        except (OSError, ValueError, KeyError, TypeError):
            is_sound = False
        if not is_sound:
            self._wipe()
        indexed: dict[str, int] = manifest["indexed"] if is_sound else {}
        client = self._client()
        try:
            yield client, indexed
        finally:
            client.close()
            manifest = {"made_for": made_for, "indexed": indexed, "files": self._files()}
            write_text(self.manifest_path, json.dumps(manifest))

    def _client(self) -> Any:
        import chromadb

        # Chroma's settings would otherwise be read from a .env in the current directory.
        options = chromadb.config.Settings(anonymized_telemetry=False, _env_file=None)  # type: ignore[call-arg]
        if url := self.project.settings.chroma_url:
            return chromadb.HttpClient(url, ssl=url.startswith("https"), settings=options)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        return chromadb.PersistentClient(self.folder, options)

    def _current(
        self, client: Any, type: Type, indexed: dict[str, int], on_progress: Callable[[int], None] | None
    ) -> Any:
        """The type's collection, with what the store has gained and lost since it was last used."""
        assert self.model
        documents, name = self.store.documents, self._name(type)
        options = {"configuration": {"hnsw": HNSW}, "embedding_function": None}
        collection = client.get_or_create_collection(name, **options)
        if dropped := documents.dropped(type):
            for start in range(0, len(dropped), BATCH):
                collection.delete(ids=[str(number) for number in dropped[start : start + BATCH]])
            documents.forget_dropped(dropped)
        last = indexed.get(type, 0)
        with self.store.db.reading():
            expected = documents.count(type, last) + sum(n <= last for n in documents.dropped(type))
        if collection.count() != expected:
            client.delete_collection(name)
            collection, indexed[type] = client.create_collection(name, **options), 0
        while batch := documents.after(indexed.get(type, 0), type, BATCH):
            vectors = embeddings.load(self.model).embed([document.text for document in batch])
            collection.upsert(ids=[str(document.number) for document in batch], embeddings=vectors)
            indexed[type] = batch[-1].number
            if on_progress:
                on_progress(len(batch))
        return collection

    def _name(self, type: Type) -> str:
        return f"compile-wiki-{self.store.db.recall('identity')}-{type}"

    def _files(self) -> dict[str, list[int] | None]:
        return {str(path): stamp(str(path)) for path in self.folder.rglob("*") if path.is_file()}

    def _wipe(self) -> None:
        self.manifest_path.unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)
        if self.project.settings.chroma_url:
            with self._client() as client:
                for type in ("learning", "error", "passage"):
                    with suppress(Exception):  # It may never have been made.
                        client.delete_collection(self._name(type))

    def _give_up(self, cause: str, error: BaseException) -> None:
        self.model = None
        self.limitation = (
            f"Matching by keywords only: {cause} ({type(error).__name__}). Run `compile-wiki doctor`."
        )
        log.warning("%s: %s", cause, error)
