"""Keeps the tests on this machine, and provides the command and a stand-in for providers."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

# Set before any SDK is imported: no real key, no proxy, no telemetry, no remote price list.
for name in list(os.environ):
    if name.upper().startswith(("OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "OLLAMA_")):
        del os.environ[name]
os.environ.update(
    no_proxy="127.0.0.1,localhost",
    NO_PROXY="127.0.0.1,localhost",
    LANGSMITH_TRACING="false",
    LANGCHAIN_TRACING_V2="false",
    LITELLM_LOCAL_MODEL_COST_MAP="True",
    LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True",
    LITELLM_MODE="PRODUCTION",
    HF_HUB_OFFLINE="1",
)


def _refuse_other_hosts(event, args):
    if event == "socket.getaddrinfo":
        host = args[0]
    elif event == "socket.connect" and isinstance(args[1], tuple):
        host = args[1][0]
    else:
        return
    if host not in (None, "127.0.0.1", b"127.0.0.1", "localhost", "::1"):
        raise OSError(f"tests stay on loopback, and something asked for {host!r}")


sys.addaudithook(_refuse_other_hosts)


@pytest.fixture
def command():
    """Runs the native binary, and returns its standard output."""
    binary = os.environ.get("CTXPRESS_BIN") or pytest.fail("set CTXPRESS_BIN to the binary's path")

    def run(*args, stdin=b""):
        return subprocess.run([binary, *args], input=stdin, capture_output=True, check=True).stdout

    return run


class _Model(BaseHTTPRequestHandler):
    """Answers in the protocol that the path names."""

    def log_message(self, *_args):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.received.append((self.headers, body))
        text = "[]" if "List the repeats" in json.dumps(body) else self.server.answer
        message = {"role": "assistant", "content": text}
        if self.path.endswith("/chat/completions"):
            choice = {"index": 0, "message": message, "finish_reason": "stop"}
            reply = {"id": "c", "created": 0, "model": "m", "choices": [choice]}
        elif self.path.endswith("/messages"):
            reply = {"content": [{"type": "text", "text": text}], "stop_reason": "end_turn"}
        elif self.path.endswith("/api/chat"):
            reply = {"message": message, "done_reason": "stop"}
        else:
            reply = {
                "candidates": [{"content": {"parts": [{"text": text}]}, "finishReason": "STOP"}]
            }
        data = json.dumps(reply).encode()
        self.send_response(self.server.status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


@pytest.fixture
def model_server():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Model) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.received, server.status, server.answer = [], 200, "They planned a garden."
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
