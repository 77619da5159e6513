"""A proxy carries what leaves this machine, and nothing else."""

import os
import threading
from http.client import parse_headers
from socketserver import StreamRequestHandler, TCPServer

import pytest

from compile_wiki.core.config import Settings
from compile_wiki.core.errors import ProviderError
from compile_wiki.core.proxies import local_host
from compile_wiki.llm.provider import open_model
from support.asking import EXPECTED, GOOD, request

pytestmark = pytest.mark.slow

REMOTE = "http://model.invalid"


@pytest.fixture
def ask(project, provider, monkeypatch):
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"):
        monkeypatch.delenv(name)

    def ask(url):
        settings = Settings(provider=provider, base_url=url, model="m", api_key="dummy")
        return open_model(project, settings).ask(request())

    return ask


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "all_proxy"])
def test_only_a_remote_model_is_reached_through_the_proxy(variable, ask, serve, monkeypatch):
    proxy, server = serve(GOOD), serve(GOOD)
    monkeypatch.setenv(variable, proxy.url)
    before = dict(os.environ)
    assert ask(server.url) == EXPECTED
    assert (len(proxy.requests), len(server.requests)) == (0, 1)
    assert os.environ == before
    assert ask(REMOTE) == EXPECTED
    assert len(proxy.requests) == 1


def test_the_names_of_this_machine():
    for host in (
        "localhost",
        "LocalHost.",
        "a.localhost",
        "127.0.1.1",
        "0.0.0.0",
        "[::1]",
        "[::ffff:7f00:1]",
    ):
        assert local_host(f"https://user@{host}:8080/v1")
    for host in ("localhost.example.com", "notlocalhost", "127.0.0.1.example.com", "192.0.2.1", ""):
        assert not local_host(f"https://localhost@{host}/v1")


def test_a_socks_proxy_is_used(ask, serve, monkeypatch):
    server, hosts = serve(GOOD), []

    class Socks(StreamRequestHandler):
        """Accepts the connection, and then plays the model itself."""

        def handle(self):
            self.rfile.read(3)
            self.wfile.write(b"\5\0")
            hosts.append(self.rfile.read(self.rfile.read(5)[4] + 2)[:-2])
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            path = self.rfile.readline().split()[1].decode()
            body = self.rfile.read(int(parse_headers(self.rfile)["Content-Length"]))
            text = server.respond(path, {}, body).text
            self.wfile.write(f"HTTP/1.0 200 OK\r\nContent-Type: application/json\r\n\r\n{text}".encode())

    with TCPServer(("127.0.0.1", 0), Socks) as proxy:
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy.server_address[1]}")
        assert ask(REMOTE) == EXPECTED
    assert hosts == [b"model.invalid"]


@pytest.mark.parametrize("proxy", ["socks4://me:zebra@127.0.0.1:9", "http://me:zebra@127.0.0.1:port"])
def test_a_proxy_that_cannot_be_used_is_named_and_stops_no_local_model(proxy, ask, serve, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", proxy)
    with pytest.raises(ProviderError, match="ALL_PROXY") as caught:
        ask(REMOTE)
    assert "zebra" not in str(caught.value)
    assert ask(serve(GOOD).url) == EXPECTED
