"""A copy of the index's vectors in a plain file, which a search reads without importing Chroma."""

from collections.abc import Iterable
from io import BytesIO
from pathlib import Path
from zlib import crc32

import numpy as np

from compile_wiki.core.files import make_private, write_bytes
from compile_wiki.index.embeddings import Vectors

CHECKSUM_BYTES = 4


class Copy:
    """The file holds a checksum, then the document numbers and their vectors as two NumPy arrays.

    A file that is missing, damaged, or made for another store or model reads as empty.
    """

    def __init__(self, path: Path, made_for: str) -> None:
        self.path, self.made_for = path, made_for
        self.numbers: list[int] = []
        self.vectors: Vectors = np.empty((0, 0), np.float32)
        try:
            data = path.read_bytes()
        except OSError:
            return
        if data[:CHECKSUM_BYTES] == self._checksum(memoryview(data)[CHECKSUM_BYTES:]):
            file = BytesIO(data)
            file.seek(CHECKSUM_BYTES)
            self.numbers, self.vectors = np.load(file).tolist(), np.load(file)

    def update(self, wanted: Iterable[int], added: dict[int, Vectors]) -> None:
        """Keep the vectors of these documents alone, and save them if that is a change."""
        known = dict(zip(self.numbers, self.vectors, strict=True)) | added
        numbers = [number for number in wanted if number in known]
        if numbers == self.numbers:
            return
        self.numbers, self.vectors = numbers, np.array([known[number] for number in numbers], np.float32)
        file = BytesIO()
        np.save(file, numbers)
        np.save(file, self.vectors)
        make_private(self.path.parent)
        write_bytes(self.path, self._checksum(file.getbuffer()) + file.getbuffer())

    def closest(self, vector: Vectors) -> list[tuple[int, float]]:
        """Every document's number with its cosine to the vector, closest first."""
        if not self.numbers:
            return []
        cosines = self.vectors @ vector
        order = np.argsort(-cosines, kind="stable")
        return list(zip(np.array(self.numbers)[order].tolist(), cosines[order].tolist(), strict=True))

    def _checksum(self, data: memoryview) -> bytes:
        return crc32(data, crc32(self.made_for.encode())).to_bytes(CHECKSUM_BYTES)
