"""Download the embedding model for the tests, into the checkout and not the user's own cache."""

import os
import sys
from pathlib import Path

from compile_wiki.core.config import Settings
from compile_wiki.core.errors import CompileWikiError
from compile_wiki.index import embeddings

os.environ["HF_HOME"] = str(Path(__file__).parents[2] / ".cache" / "huggingface")
os.environ.pop("HF_HUB_CACHE", None)
try:
    if not embeddings.model_folder(Settings().embedding_model):
        embeddings.download(Settings().embedding_model)
except CompileWikiError:
    sys.exit("Could not download the embedding model. The tests that need it will skip.")
