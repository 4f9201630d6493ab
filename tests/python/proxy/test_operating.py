"""What an operator sets, and what only the real process shows: its files, memory and limits."""

import base64
import gzip
import json
import re
import select
import socket
import socketserver
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
from fake_provider import serving
from sdk_clients import chat_body

CHAT = "/v1/chat/completions"
MB = 1 << 20
needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


def eventually(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


def test_a_pipeline_file_can_hold_every_setting(provider, start_proxy, tmp_path):
    config = tmp_path / "team.toml"
    config.write_text(
        f"""
        [proxy]
        listen = "127.0.0.1:0"
        upstream = {{ ours = "{provider.url}" }}
        log = "requests.jsonl"
        shadow = true
        timeout = 60
        """
    )
    headers = start_proxy("--config", config, upstream=None).post(f"/ours{CHAT}", chat_body())
    assert headers["x-ctxpress-outcome"] == "shadow"
    eventually((tmp_path / "requests.jsonl").read_text)
    assert json.loads((tmp_path / "requests.jsonl").read_text())["upstream"] == "ours"
    flags_win = start_proxy("--config", config, "--strict").post(CHAT, chat_body())
    assert flags_win["x-ctxpress-outcome"] == "compressed"


@pytest.mark.parametrize(
    ("table", "status", "message"),
    [
        ("", 2, "--upstream"),
        ("lisen = 1", 1, "team.toml: [proxy]: unknown field `lisen`"),
        ("timeout = -1", 1, "seconds"),
        ("strict = true\nshadow = true", 1, "both strict and shadow"),
        ('upstream = "http://me:secret@127.0.0.1"', 1, "no user name"),
        ('upstream = ["http://127.0.0.1", "http://127.0.0.2"]', 1, "NAME=URL"),
        ('upstream = "http://127.0.0.1"\nlog = "team.toml"', 1, "would damage"),
        ('upstream = "http://127.0.0.1"\nrecord = "team.toml"', 1, "cannot write"),
    ],
)
def test_a_bad_table_is_refused(table, status, message, binary, tmp_path):
    (tmp_path / "team.toml").write_text(f"[proxy]\n{table}\n")
    command = [binary, "proxy", "--config", tmp_path / "team.toml"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == status
    assert message in done.stderr
    assert "secret" not in done.stderr


def test_recordings_are_read_by_diff_and_eval(binary, provider, start_proxy, tmp_path):
    proxy = start_proxy("--record", tmp_path)
    for _ in range(2):
        proxy.post(CHAT, json.dumps(json.loads(chat_body()), indent=2))
    originals = sorted(tmp_path.glob("*.original.json"))
    sent = sorted(tmp_path.glob("*.compressed.json"))
    assert json.loads(sent[0].read_text()) == json.loads(provider.received[0].body)

    def output(*args, **options):
        return subprocess.check_output([binary, *args], text=True, **options)

    assert "order_id" in output("diff", originals[0])
    lines = "".join(file.read_text() for file in originals)
    assert json.loads(output("eval", "--as-sent", "--json", input=lines))[0]["requests"] == 2


class Gate(socketserver.StreamRequestHandler):
    """A forward proxy that leads every CONNECT to the provider."""

    def handle(self):
        self.server.heads.append(b"".join(iter(self.rfile.readline, b"\r\n")).decode())
        with socket.create_connection(self.server.provider) as far:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {self.connection: far, far: self.connection}
            while ready := select.select(list(other), [], [], 30)[0]:
                if not (data := ready[0].recv(65536)):
                    break
                other[ready[0]].sendall(data)


def test_https_proxy_carries_remote_upstreams_only(tls_provider, start_proxy, monkeypatch):
    provider, trusted = tls_provider
    gate = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Gate)
    gate.daemon_threads = True
    gate.heads, gate.provider = [], provider.server_address
    with serving(gate):
        with monkeypatch.context() as patch:
            patch.setenv("HTTPS_PROXY", f"http://me:word@127.0.0.1:{gate.server_address[1]}")
            patch.setenv("NO_PROXY", "elsewhere.test")
            proxy = start_proxy("--upstream=far=https://provider.test", upstream=provider.url)
        for path in (CHAT, f"/far{CHAT}"):
            if trusted:
                proxy.post(path, chat_body())
            else:
                with pytest.raises(HTTPError, match="502"):
                    proxy.post(path, chat_body())
    [head] = gate.heads
    assert head.startswith("CONNECT provider.test:443 ")
    assert base64.b64encode(b"me:word").decode() in head
    assert len(provider.received) == 2 * trusted


@needs_proc
def test_the_soft_limit_on_open_files_is_raised(start_proxy):
    proxy = start_proxy(launcher=["sh", "-c", 'ulimit -Sn 64 && exec "$@"', "-"])
    limits = Path(f"/proc/{proxy.process.pid}/limits").read_text()
    assert int(re.search(r"Max open files +(\d+)", limits)[1]) > 64


def memory(proxy, field):
    status = Path(f"/proc/{proxy.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+) kB", status)[1]) * 1024


@needs_proc
def test_memory_is_given_back(proxy):
    body = json.dumps({**json.loads(chat_body()), "extra": "A" * 20 * MB})
    with ThreadPoolExecutor(8) as clients:
        list(clients.map(lambda _: proxy.post(CHAT, body), range(8)))
    # Not all of it, since each thread that has worked keeps a huge page or two.
    eventually(lambda: memory(proxy, "RssAnon") < memory(proxy, "VmHWM") / 2)


class Sink(socketserver.StreamRequestHandler):
    """An upstream that takes any request."""

    def handle(self):
        head = b"".join(iter(self.rfile.readline, b"\r\n"))
        self.server.body = self.rfile.read(int(re.search(rb"content-length: (\d+)", head)[1]))
        self.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n")


@needs_proc
def test_a_request_past_the_limit_on_messages_is_forwarded_as_it_came(start_proxy):
    body = gzip.compress(b'{"messages":[' + b'"a",' * 8_000_000 + b'"a"]}')
    sink = socketserver.TCPServer(("127.0.0.1", 0), Sink)
    with serving(sink):
        proxy = start_proxy(upstream=f"http://127.0.0.1:{sink.server_address[1]}")
        with urlopen(Request(proxy.url + CHAT, body, {"content-encoding": "gzip"})) as response:
            assert response.headers["x-ctxpress-outcome"] == "failed"
    assert sink.body == body
    assert "limit" in proxy.process.stdout.readline()
    assert memory(proxy, "VmHWM") < 300 * MB
