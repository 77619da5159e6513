"""Text to vectors with a local ONNX model. Slow imports are late, as `status` needs only `model_folder`."""

import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from compile_wiki.core.errors import CompileWikiError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Vectors: TypeAlias = "NDArray[np.float32]"

TOKENIZER = "tokenizer.json"
# The first that a model has. The quantized one is a quarter of the size and twice as fast.
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx")
# The length that the default model was trained on. Keywords cover the rest of a longer text.
MAX_TOKENS = 128
MAX_THREADS = 4
UNKNOWN = ("[UNK]", "<unk>")
READABLE_SHARE = 0.4


def model_folder(name: str) -> Path | None:
    """Where the model is on this machine, if it is. This never uses the network."""
    if not name:
        return None
    # The hub's own look-up costs more to import than `status` may take, and its layout is documented.
    caches = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    usual = Path(os.environ.get("HF_HOME") or caches / "huggingface", "hub")
    hub = os.environ.get("HF_HUB_CACHE") or os.environ.get("HUGGINGFACE_HUB_CACHE") or usual
    snapshots = Path(os.path.expandvars(hub), "models--" + name.replace("/", "--"), "snapshots").expanduser()
    folders = [Path(name).expanduser(), *sorted(snapshots.glob("*"))]
    return next((f for f in folders if f.is_absolute() and (f / TOKENIZER).exists() and _weights(f)), None)


def _weights(folder: Path) -> Path | None:
    return next((folder / name for name in WEIGHTS if (folder / name).exists()), None)


def version(folder: Path) -> str:
    """Vectors compare only with those of the same version."""
    weights = _weights(folder)
    return f"{folder.name} {weights.stat().st_size if weights else None}"


def download(name: str) -> None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    try:
        hf_hub_download(name, TOKENIZER)
        try:
            hf_hub_download(name, WEIGHTS[0])
        except RemoteEntryNotFoundError:
            hf_hub_download(name, WEIGHTS[1])
    except Exception as error:  # The hub passes on the errors of whichever HTTP library it uses.
        raise CompileWikiError(
            f"Could not download {name} from huggingface.co ({type(error).__name__}). Try "
            "`compile-wiki doctor --download` later, or set `embedding_model` to a folder that holds "
            f"{TOKENIZER} and {WEIGHTS[1]}. Until then, everything runs on keywords."
        ) from None


class Embedder:
    def __init__(self, folder: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer

        self.tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self.tokenizer.enable_truncation(MAX_TOKENS)
        self.tokenizer.no_padding()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(str(_weights(folder)), options, ["CPUExecutionProvider"])

    def embed(self, texts: list[str]) -> Vectors:
        """One unit vector per text, so that a dot product is a cosine."""
        from concurrent.futures import ThreadPoolExecutor

        import numpy as np

        # A text per thread beats batches: nothing is padded, and no vector depends on the other texts.
        with ThreadPoolExecutor(min(MAX_THREADS, os.cpu_count() or 1)) as pool:
            return np.stack(list(pool.map(self._embed_one, texts)))

    def can_read(self, text: str) -> bool:
        """Whether the model knows the text's script. It splits an unknown one into single letters."""
        encoded = self.tokenizer.encode(text)
        pieces = zip(encoded.tokens, encoded.offsets, strict=True)
        read = sum(end - start for token, (start, end) in pieces if end - start > 1 and token not in UNKNOWN)
        return read > sum(map(str.isalpha, text)) * READABLE_SHARE

    def _embed_one(self, text: str) -> Vectors:
        import numpy as np

        ids = np.array([self.tokenizer.encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self.session.run(None, {i.name: inputs[i.name] for i in self.session.get_inputs()})[0]
        pooled = tokens[0].sum(axis=0)
        return np.asarray(pooled / np.linalg.norm(pooled), np.float32)


load = cache(Embedder)
