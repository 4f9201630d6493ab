"""Starts the binary named by CTXPRESS_BIN, and the upstream that it talks to."""

import os
import re
import ssl
import subprocess
import sys
from dataclasses import dataclass
from urllib.request import urlopen

import pytest
import trustme
from fake_provider import FakeProvider, serving


@dataclass
class Proxy:
    process: subprocess.Popen
    url: str

    def post(self, path, body):
        """The response's headers, once all of it has come."""
        with urlopen(self.url + path, body.encode()) as response:
            response.read()
            return response.headers

    def metric(self, series):
        with urlopen(f"{self.url}/metrics") as page:
            lines = page.read().decode().splitlines()
        values = dict(line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        return float(values.get(f"ctxpress_{series}", 0))


@pytest.fixture(autouse=True)
def _stay_on_loopback(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def provider():
    with serving(FakeProvider()) as server:
        yield server
        server.resume.set()


@pytest.fixture(params=[True, False], ids=["trusted", "untrusted"])
def tls_provider(request, monkeypatch, tmp_path):
    """A provider behind TLS, and whether programs started from now on trust its certificate."""
    if sys.platform != "linux":
        pytest.skip("SSL_CERT_FILE is read only on Linux")
    issuer = trustme.CA()
    (issuer if request.param else trustme.CA()).cert_pem.write_to_path(tmp_path / "roots.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "roots.pem"))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    issuer.issue_cert("127.0.0.1", "provider.test").configure_cert(context)
    server = FakeProvider()
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.url = server.url.replace("http:", "https:")
    with serving(server):
        yield server, request.param


@pytest.fixture
def binary():
    return os.environ.get("CTXPRESS_BIN") or pytest.fail("set CTXPRESS_BIN to the binary's path")


@pytest.fixture
def start_proxy(binary, provider):
    processes = []

    def start(*options, upstream=provider.url, launcher=()):
        command = [*launcher, binary, "proxy", *options]
        if upstream:
            command += ["--upstream", upstream, "--listen", "127.0.0.1:0"]
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        processes.append(process)
        banner = process.stdout.readline()
        address = re.search(r"listening on (http://[\d.:]+\d)", banner)
        assert address, banner
        return Proxy(process, address[1])

    yield start
    for process in processes:
        process.kill()
        process.wait()
        process.stdout.close()


@pytest.fixture
def proxy(start_proxy):
    return start_proxy()
