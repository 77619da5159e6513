"""The vector index. It holds document numbers and vectors, never text.

Embedded Chroma is damaged when two processes hold it, and can crash on damaged files. So each use
locks, checks the files against a manifest, opens, catches up with the store, and closes.

Chroma also takes a second to import, so a search reads a copy of its vectors while they are few enough.
"""

import json
import logging
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from compile_wiki.core.files import remove_tree, write_text
from compile_wiki.core.project import Project
from compile_wiki.hook.shared.snapshot import stamp
from compile_wiki.index import embeddings
from compile_wiki.index.client import connect
from compile_wiki.index.embeddings import Vectors
from compile_wiki.store import Store
from compile_wiki.store.documents import SEARCHED, TYPES, Document, Type

if TYPE_CHECKING:
    from compile_wiki.index.copy import Copy

log = logging.getLogger(__name__)
log.addHandler(logging.NullHandler())  # With no log file open, `limitation` is all that the user needs.

BATCH = 512
FIRST_LOOK = 100
MOST_COPIED = 50_000  # Of one type. The copy is read whole, and then takes 77 MB.
MOST_EMBEDDED = 64  # If the copy lacks more vectors, it is quicker to get them from Chroma.
NO_MODEL = "Matching by keywords only. `compile-wiki doctor --download` fetches the embedding model."
BEHIND = "Some mined files are matched by keywords only, until `compile-wiki mine PATH` has embedded them."
# Chroma replays all that it has not yet saved on every open, and we open it for every use.
HNSW = {"space": "cosine", "sync_threshold": 32, "ef_search": 200}

Hits = list[tuple[Document, float]]


class Index:
    """When it cannot work, it finds nothing, and `limitation` says why."""

    def __init__(self, project: Project, store: Store) -> None:
        self.project, self.store = project, store
        self.folder = project.folder / "chroma"
        self.manifest_path = project.folder / "chroma.json"
        self.copies = project.folder / "vectors"
        self.model = embeddings.model_folder(project.settings.embedding_model)
        self.limitation = NO_MODEL if project.settings.embedding_model and not self.model else ""
        self._indexed: dict[str, int] = {}  # For each type, the last document number in the index.
        self._embedded: dict[int, Vectors] = {}  # By document number, ready to be added.

    def embed(self, texts: list[str]) -> "Vectors | None":
        if not self.model or not texts:
            return None
        try:
            return embeddings.load(self.model).embed(texts)
        except Exception as error:  # onnxruntime and tokenizers have no base class of their own.
            self._give_up(f"the embedding model in {self.model} does not run", error)
            return None

    def embed_query(self, text: str) -> "Vectors | None":
        """None also for text that the model cannot read, since all such texts look alike to it."""
        vectors = self.embed([text])
        return vectors if self.can_read(text) else None

    def can_read(self, text: str) -> bool:
        """Whether a working model knows the text's script. Ask only after `embed`, which tries the model."""
        return self.model is not None and embeddings.load(self.model).can_read(text)

    def nearest(self, vectors: Vectors, types: list[Type], limit: int) -> list[Hits]:
        """For each vector, the closest documents of each type, with their cosines."""
        hits: list[Hits] = [[] for _ in vectors]

        def query(collection: Any) -> None:
            for own, found in zip(hits, self._query(collection, vectors, limit), strict=True):
                own += found

        self._use(types, query)
        return [sorted(dict(own).items(), key=lambda hit: -hit[1]) for own in hits]

    def nearest_until(self, vector: Vectors, types: list[Type], is_enough: Callable[[Hits], bool]) -> Hits:
        """The closest documents of each type. The query is widened until `is_enough` or none are left."""
        hits: dict[Document, float] = {}

        def widen(closest: Callable[[int], Hits], total: int) -> None:
            limit = FIRST_LOOK
            while (found := closest(limit)) and not is_enough(found) and limit < total:
                limit *= 5
            hits.update(found)

        def query(collection: Any) -> None:
            widen(lambda limit: self._query(collection, vector, limit)[0], collection.count())

        copies, others = self._copied(types)
        for copy in copies:
            widen(partial(self._hits, copy.closest(vector[0])), len(copy.numbers))
        self._use(others, query)
        return list(hits.items())

    def compare(self, vector: Vectors, types: list[Type], numbers: set[int]) -> Hits:
        """The documents that have these numbers, with their cosines to the vector, in no order."""
        hits: dict[Document, float] = {}

        def fetch(collection: Any) -> None:
            found = _fetch(collection, list(numbers))
            hits.update(self._hits([(number, float(vector[0] @ other)) for number, other in found.items()]))

        if numbers:
            copies, others = self._copied(types)
            for copy in copies:
                hits.update(self._hits([pair for pair in copy.closest(vector[0]) if pair[0] in numbers]))
            self._use(others, fetch)
        return list(hits.items())

    def catch_up(self, types: list[Type], on_progress: Callable[[int, int], None] | None = None) -> None:
        """Embed what is new. The index stays unlocked while the model runs, so searches go on."""
        documents = self.store.documents
        for type in types:
            self._use([type], embed_new=False)
            total = documents.count(type) - documents.count(type, self._indexed.get(type, 0))
            for done in range(0, total, BATCH):
                if not self.model:
                    return
                if on_progress:
                    on_progress(done, total)
                self._embed_documents(documents.after(self._indexed.get(type, 0), type, BATCH))
                self._use([type], embed_new=False)
        self._copied([type for type in types if type in SEARCHED], most_embedded=0)

    def erase(self) -> None:
        with self.project.lock("index"):
            remove_tree(self.copies)
            self._wipe()

    def _copied(
        self, types: list[Type], most_embedded: int = MOST_EMBEDDED
    ) -> tuple[list["Copy"], list[Type]]:
        """The copies of these types' vectors, up to date, and the types that only Chroma can answer for."""
        if not self.model or self.project.settings.chroma_url:
            return [], types
        from compile_wiki.index.copy import Copy  # Late: it loads NumPy.

        made_for = f"{self.store.state.identity} {embeddings.version(self.model)}"
        copies, others = [], []
        for type in types:
            numbers = self.store.documents.numbers(type)
            if len(numbers) > MOST_COPIED:
                others.append(type)
            elif numbers:
                copy = Copy(self.copies / type, made_for)
                if copy.numbers != numbers:
                    added = self._vectors_of(type, sorted(set(numbers) - set(copy.numbers)), most_embedded)
                    # The store is asked again, since a text may have been purged meanwhile.
                    with self.project.lock("index"):
                        copy.update(self.store.documents.numbers(type), added)
                copies.append(copy)
        return copies, others

    def _vectors_of(self, type: Type, numbers: list[int], most_embedded: int) -> dict[int, Vectors]:
        if len(numbers) <= most_embedded:
            self._embed_documents(list(filter(None, map(self.store.documents.get, numbers))))
            return self._embedded
        found: dict[int, Vectors] = {}
        self._use([type], lambda collection: found.update(_fetch(collection, numbers)))
        return found

    def _hits(self, cosines: list[tuple[int, float]], limit: int | None = None) -> Hits:
        """The first of these numbers as documents, less those that the store has dropped."""
        documents = ((self.store.documents.get(number), cosine) for number, cosine in cosines[:limit])
        return [(document, cosine) for document, cosine in documents if document]

    def _query(self, collection: Any, vectors: Vectors, limit: int) -> list[Hits]:
        found = collection.query(query_embeddings=vectors, n_results=limit, include=["distances"])
        hits = []
        for numbers, distances in zip(found["ids"], found["distances"], strict=True):
            cosines = [1 - distance for distance in distances]
            hits.append(self._hits(list(zip(map(int, numbers), cosines, strict=True))))
        return hits

    def _use(
        self, types: list[Type], work: Callable[[Any], None] = lambda collection: None, embed_new: bool = True
    ) -> None:
        """Run `work` on each type's collection. A local index that fails is rebuilt and tried once more."""
        documents = self.store.documents
        types = [type for type in types if documents.has(type) or documents.dropped(type)]
        if not self.model or not types:
            return
        with self.project.lock("index"):
            for is_last_try in (False, True):
                try:
                    with self._open() as client:
                        for type in types:
                            work(self._current(client, type, embed_new))
                    return
                except (KeyboardInterrupt, SystemExit, sqlite3.Error):
                    raise  # None of these is the fault of the index.
                except BaseException as error:  # A panic in Chroma's Rust is no Exception.
                    if is_last_try or self.project.settings.chroma_url:
                        place = self.project.settings.chroma_url or self.folder
                        self._give_up(f"Chroma at {place} does not work", error)
                        return
                    self._wipe()

    @contextmanager
    def _open(self) -> Iterator[Any]:
        assert self.model
        url = self.project.settings.chroma_url
        made_for = [self.store.state.identity, embeddings.version(self.model), url]
        try:
            manifest = json.loads(self.manifest_path.read_bytes())
            is_sound = manifest["made_for"] == made_for and manifest["files"] == self._files()
            self._indexed = {type: int(last) for type, last in manifest["indexed"].items()}
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            is_sound = False
        if not is_sound:
            self._wipe()
        client = connect(self.folder, url)
        try:
            yield client
        finally:
            client.close()
            manifest = {"made_for": made_for, "indexed": self._indexed, "files": self._files()}
            write_text(self.manifest_path, json.dumps(manifest))

    def _current(self, client: Any, type: Type, embed_new: bool) -> Any:
        """The type's collection, with what the store has gained and lost since it was last used."""
        documents, name = self.store.documents, self._name(type)
        options = {"configuration": {"hnsw": HNSW}, "embedding_function": None}
        collection = client.get_or_create_collection(name, **options)
        if dropped := documents.dropped(type):
            for start in range(0, len(dropped), BATCH):
                collection.delete(ids=[str(number) for number in dropped[start : start + BATCH]])
            documents.forget_dropped(dropped)
        last = self._indexed.get(type, 0)
        with self.store.db.reading():
            expected = documents.count(type, last) + sum(n <= last for n in documents.dropped(type))
        if collection.count() != expected:
            client.delete_collection(name)
            collection, self._indexed[type] = client.create_collection(name, **options), 0
        while batch := documents.after(self._indexed.get(type, 0), type, BATCH):
            if embed_new and type == "passage" and len(batch) == BATCH:
                self.limitation = BEHIND  # There may be hours of them, which no search should wait for.
                break
            if embed_new:
                self._embed_documents(batch)
            # Numbers only grow, so those that are ready come first.
            if not (numbers := [document.number for document in batch if document.number in self._embedded]):
                break
            if numbers[0] != batch[0].number:  # The index was wiped while they were being embedded.
                break
            collection.upsert(ids=list(map(str, numbers)), embeddings=[self._embedded[n] for n in numbers])
            self._indexed[type] = numbers[-1]
        return collection

    def _embed_documents(self, batch: list[Document]) -> None:
        """Put their vectors in `_embedded`, in place of the last batch's."""
        vectors = self.embed([document.text for document in batch])
        self._embedded = {}
        if vectors is not None:
            self._embedded = dict(zip((document.number for document in batch), vectors, strict=True))

    def _name(self, type: Type) -> str:
        return f"compile-wiki-{self.store.state.identity}-{type}"

    def _files(self) -> dict[str, list[int] | None]:
        files = (path for path in self.folder.rglob("*") if path.is_file())
        return {path.relative_to(self.folder).as_posix(): stamp(str(path)) for path in files}

    def _wipe(self) -> None:
        self._indexed = {}
        self.manifest_path.unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)
        if url := self.project.settings.chroma_url:
            with connect(self.folder, url) as client:
                for type in TYPES:
                    with suppress(Exception):  # It may never have been made.
                        client.delete_collection(self._name(type))

    def _give_up(self, cause: str, error: BaseException) -> None:
        self.model = None
        self.limitation = (
            f"Matching by keywords only: {cause} ({type(error).__name__}). Run `compile-wiki doctor`."
        )
        log.warning("%s: %s", cause, error)


def _fetch(collection: Any, numbers: list[int]) -> dict[int, Vectors]:
    """The vectors that the collection has for these documents."""
    vectors: dict[int, Vectors] = {}
    for start in range(0, len(numbers), BATCH):
        found = collection.get(ids=list(map(str, numbers[start : start + BATCH])), include=["embeddings"])
        vectors.update(zip(map(int, found["ids"]), found["embeddings"], strict=True))
    return vectors
