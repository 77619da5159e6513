"""Answer Groq's SDK through respx, with no socket.

respx patches httpx. The Anthropic and OpenAI SDKs use httpx2, so they need `FakeProvider.url`.
"""

import httpx
import respx

from support.provider import FakeProvider


def mock_groq(router: respx.Router, provider: FakeProvider) -> str:
    """Route Groq's requests to this provider's script. Return the base URL, which no DNS can resolve."""

    def respond(request: httpx.Request) -> httpx.Response:
        if provider.closed.is_set():
            raise httpx.ConnectError("Connection refused")
        response = provider.respond(request.url.path, dict(request.headers), request.content)
        timeout = request.extensions["timeout"]["read"]
        if response.delay > timeout:
            raise httpx.ReadTimeout("The read operation timed out")
        provider.closed.wait(response.delay)
        if response.hangs_up:
            raise httpx.RemoteProtocolError("Server disconnected without sending a response.")
        return httpx.Response(response.status, headers=response.headers, content=response.text.encode())

    url = f"https://groq-{id(provider)}.invalid"
    router.post(f"{url}/openai/v1/chat/completions").mock(side_effect=respond)
    return url
