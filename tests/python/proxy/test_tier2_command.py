"""`ctxpress compress --llm` against the loopback provider."""

import json
import subprocess

import pytest
from fake_provider import WORDS
from sdk_clients import KEY

SUMMARY = "".join(WORDS)


def history():
    messages = []
    for day in range(12):
        messages += [
            {"role": "user", "content": f"What happened on day {day}?"},
            {"role": "assistant", "content": f"Depot {day} sent out {day * 91} crates of pears."},
        ]
    return json.dumps(messages[:-1])


def compress(binary, *options):
    command = [binary, "compress", "--preset", "low", *options]
    return subprocess.run(command, input=history(), capture_output=True, text=True, check=True)


def tier2(name):
    eager = ["--llm-min-input-chars", "0", "--llm-mode", "summarize_only"]
    return ["--llm", name, "--llm-model", "small", *eager]


@pytest.mark.parametrize(
    ("name", "key", "base", "path"),
    [
        ("openai", "OPENAI_API_KEY", "OPENAI_BASE_URL", "/v1"),
        ("anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", ""),
        ("gemini", "GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL", ""),
    ],
)
def test_the_usual_variables_are_read(name, key, base, path, binary, provider, monkeypatch):
    monkeypatch.setenv(key, KEY)
    monkeypatch.setenv(base, provider.url + path)
    done = compress(binary, *tier2(name))
    assert SUMMARY in done.stdout
    assert KEY in str(provider.received[0].headers)
    assert KEY not in done.stdout + done.stderr


def test_a_failure_gives_the_tier_1_result_and_a_warning(binary, provider):
    provider.faults.append("stall")
    server = ["--llm-base-url", f"{provider.url}/v1", "--llm-timeout", "0.2"]
    done = compress(binary, *tier2("openai"), *server)
    assert done.stdout == compress(binary).stdout
    assert "did not answer in time" in done.stderr


def test_the_certificate_is_checked(binary, tls_provider):
    provider, trusted = tls_provider
    done = compress(binary, *tier2("openai"), "--llm-base-url", f"{provider.url}/v1")
    assert (SUMMARY in done.stdout) == trusted
    assert len(provider.received) == trusted
