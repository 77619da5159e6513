"""Talk to `compile-wiki mcp` over its real stdio."""

import json
import subprocess
import sys


class McpClient:
    def __init__(self, *args, env=None):
        command = [sys.executable, "-m", "compile_wiki", "mcp", *map(str, args)]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env)

    def __enter__(self):
        client = {"name": "test", "version": "1"}
        self.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")
        return self

    def __exit__(self, *error):
        """The server must exit by itself when its input closes."""
        try:
            self.process.stdin.close()
            assert self.process.wait(60) == 0
        finally:
            self.process.kill()
            self.process.stdout.close()

    def _send(self, **message):
        self.process.stdin.write(
            json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False).encode() + b"\n"
        )
        self.process.stdin.flush()

    def request(self, method, **params):
        self._send(id=1, method=method, params=params)
        return json.loads(self.process.stdout.readline())["result"]

    def call(self, tool, fails=False, **arguments):
        result = self.request("tools/call", name=tool, arguments=arguments)
        assert result.get("isError", False) == fails, result
        return result["content"][0]["text"]
