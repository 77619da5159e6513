"""Keep what is meant for this machine away from a proxy, which HTTP libraries would otherwise use."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import ip_address
from urllib.parse import urlsplit

_changing_environment = threading.Lock()


def local_host(url: str) -> str:
    """The URL's host if it is this machine, and otherwise empty."""
    host = urlsplit(url).hostname or ""
    if host.rstrip(".").rpartition(".")[2] == "localhost":
        return host
    try:
        address = ip_address(host)
    except ValueError:
        return ""
    address = getattr(address, "ipv4_mapped", None) or address
    return host if address.is_loopback or address.is_unspecified else ""


@contextmanager
def direct_if_local(url: str) -> Iterator[None]:
    """HTTP clients that are made in this block use no proxy if the URL is on this machine.

    It works through the environment because Chroma has no option for it, and because the SDKs' option,
    `trust_env`, would also drop the user's certificates.
    """
    with _changing_environment:
        before = os.environ.get("no_proxy")
        if local_host(url):
            os.environ["no_proxy"] = "*"
        try:
            yield
        finally:
            if before is None:
                os.environ.pop("no_proxy", None)
            else:
                os.environ["no_proxy"] = before
