"""A Chroma client that our settings alone choose. Chroma would also obey CHROMA_* variables and `./.env`.

The libraries are slow to import, so they are imported only when the index is opened.
"""

from functools import cache
from pathlib import Path
from typing import Any

from compile_wiki.core.proxies import direct_if_local

CONNECT_SECONDS = 5
REQUEST_SECONDS = 60


def connect(folder: Path, url: str) -> Any:
    chromadb = _import_chroma()
    options = chromadb.config.Settings.model_construct(anonymized_telemetry=False)
    if not url:
        folder.mkdir(mode=0o700, exist_ok=True)
        return chromadb.PersistentClient(folder, options)
    import httpx

    url = (url if "://" in url else f"http://{url}").rstrip("/")
    with direct_if_local(url):
        # Chroma's own client would wait for ever on a server that hangs.
        httpx.get(f"{url}/api/v2/heartbeat", timeout=CONNECT_SECONDS)
        client = chromadb.HttpClient(url, ssl=url.startswith("https"), settings=options)
    client._server._session.timeout = REQUEST_SECONDS  # It has no setting for this.
    return client


@cache
def _import_chroma() -> Any:
    """Importing it reads its default settings, and fails on a `.env` or a variable that it cannot parse."""
    from pydantic import BaseModel
    from pydantic_settings import BaseSettings

    reads_environment = BaseSettings.__init__
    BaseSettings.__init__ = BaseModel.__init__  # type: ignore[method-assign,assignment]
    try:
        import chromadb
    finally:
        BaseSettings.__init__ = reads_environment  # type: ignore[method-assign]
    return chromadb
