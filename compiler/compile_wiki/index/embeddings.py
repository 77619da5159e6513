"""Text to vectors with a local ONNX model."""

import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from compile_wiki.errors import CompileWikiError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Vectors = NDArray[np.float32]

FILES = ("tokenizer.json", "onnx/model.onnx")
MAX_TOKENS = 256
BATCH = 16


def model_folder(name: str) -> Path | None:
    """Where the model is on this machine, if it is. This never uses the network."""
    if not name:
        return None
    # The hub's own look-up costs more to import than `status` may take, and its layout is documented.
    caches = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    hub = os.environ.get("HF_HUB_CACHE") or Path(os.environ.get("HF_HOME") or caches / "huggingface", "hub")
    snapshots = Path(hub, "models--" + name.replace("/", "--"), "snapshots").expanduser()
    folders = [Path(name).expanduser(), *sorted(snapshots.glob("*"))]
    return next((f for f in folders if f.is_absolute() and all((f / n).exists() for n in FILES)), None)


def download(name: str) -> None:
    from huggingface_hub import hf_hub_download

    try:
        for file in FILES:
            hf_hub_download(name, file)
    except Exception as error:  # The hub passes on the errors of whichever HTTP library it uses.
        raise CompileWikiError(
            f"Could not download {name} from huggingface.co ({type(error).__name__}). Try "
            "`compile-wiki doctor --download` later, or set `embedding_model` to a folder that holds "
            f"{' and '.join(FILES)}. Until then, everything runs on keywords."
        ) from None


class Embedder:
    def __init__(self, folder: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer

        self.tokenizer = Tokenizer.from_file(str(folder / FILES[0]))
        self.tokenizer.enable_truncation(MAX_TOKENS)
        self.tokenizer.enable_padding()
        options = onnxruntime.SessionOptions()
        # Threads that spin between batches would take cores from the user's own work.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self.session = onnxruntime.InferenceSession(str(folder / FILES[1]), options, ["CPUExecutionProvider"])

    def embed(self, texts: list[str]) -> "Vectors":
        """One unit vector per text, so that a dot product is a cosine."""
        import numpy as np

        # Texts of like length share a batch, since each is padded to the longest.
        order = sorted(range(len(texts)), key=lambda at: len(texts[at]))
        batches = [
            [texts[at] for at in order[start : start + BATCH]] for start in range(0, len(order), BATCH)
        ]
        return np.concatenate([self._embed_batch(batch) for batch in batches])[np.argsort(order)]

    def _embed_batch(self, texts: list[str]) -> "Vectors":
        import numpy as np

        encoded = self.tokenizer.encode_batch(texts)
        ids = np.array([text.ids for text in encoded], np.int64)
        mask = np.array([text.attention_mask for text in encoded], np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        tokens = self.session.run(None, {i.name: inputs[i.name] for i in self.session.get_inputs()})[0]
        pooled = (tokens * mask[..., None].astype(np.float32)).sum(axis=1)
        return np.asarray(pooled / np.linalg.norm(pooled, axis=1, keepdims=True), np.float32)


@cache
def load(folder: Path) -> Embedder:
    return Embedder(folder)
