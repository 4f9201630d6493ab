"""The official SDKs, through the real binary, to an upstream as strict as the providers."""

import json
import socket

import anthropic
import openai
import pytest
from fake_provider import CACHED_TOKENS, INPUT_TOKENS, WORDS
from google.genai import errors
from sdk_clients import KEY, QUESTION, Anthropic, Chat, Gemini, Responses, result

ANSWER = "".join(WORDS)
HTTP_ERRORS = (openai.APIStatusError, anthropic.APIStatusError, errors.APIError)
every_sdk = pytest.mark.parametrize("sdk", [Chat, Responses, Anthropic, Gemini])


def status_of(call):
    with pytest.raises(HTTP_ERRORS) as caught:
        call()
    return getattr(caught.value, "status_code", None) or caught.value.code


def assert_only_the_body_shrank(direct, proxied):
    assert len(proxied.body) < 0.8 * len(direct.body)

    def headers(request):
        own = {"host", "content-length", "connection", "idempotency-key"}
        return {k.lower(): v for k, v in request.headers.items() if k.lower() not in own}

    assert headers(proxied) == headers(direct)


@every_sdk
def test_a_call_is_compressed_and_its_usage_is_reported(sdk, provider, proxy):
    assert sdk(provider.url).ask() == sdk(proxy.url).ask() == ANSWER
    assert_only_the_body_shrank(*provider.received)
    label = f'{{api="{sdk.api}"}}'
    assert proxy.metric(f"tokens_saved_total{label}") > 0
    assert proxy.metric(f"provider_input_tokens_total{label}") == INPUT_TOKENS
    assert proxy.metric(f"provider_cached_tokens_total{label}") == CACHED_TOKENS


@every_sdk
def test_a_stream_is_relayed_as_it_comes(sdk, provider, proxy):
    assert list(sdk(provider.url).stream()) == WORDS
    provider.faults.append("pause")
    words = sdk(proxy.url).stream()
    assert next(words) == WORDS[0]
    provider.resume.set()
    assert list(words) == WORDS[1:]
    assert_only_the_body_shrank(*provider.received)


@pytest.mark.parametrize("sdk", [Responses, Anthropic, Gemini])
def test_a_token_count_sees_what_the_call_would_send(sdk, provider, proxy):
    client = sdk(proxy.url)
    assert client.count() == INPUT_TOKENS
    client.ask()
    counted, sent = (json.loads(request.body) for request in provider.received)
    assert counted.items() <= sent.items()
    assert proxy.metric('requests_total{api="count",outcome="compressed"}') == 1


@every_sdk
def test_a_rejection_comes_back_in_the_providers_words(sdk, proxy):
    with pytest.raises(HTTP_ERRORS, match="orphaned result"):
        sdk(proxy.url, orphan=True).ask()


@every_sdk
def test_a_rate_limit_is_left_to_the_sdk(sdk, provider, proxy):
    provider.faults += ["rate_limit", "rate_limit"]
    assert status_of(sdk(proxy.url).ask) == 429
    assert sdk(proxy.url, retries=1).ask() == ANSWER
    assert len(provider.received) == 3


@every_sdk
def test_an_upstream_that_is_down(sdk, start_proxy):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        proxy = start_proxy(upstream=f"http://127.0.0.1:{deaf.getsockname()[1]}")
        assert status_of(sdk(proxy.url).ask) == 502


@every_sdk
def test_an_upstream_that_is_slow(sdk, provider, start_proxy):
    provider.faults.append("stall")
    assert status_of(sdk(start_proxy("--timeout", "0.2").url).ask) == 504


@every_sdk
def test_an_upstream_that_dies_mid_stream(sdk, provider, proxy):
    provider.faults += ["die", "die"]
    raised = []
    for url in (provider.url, proxy.url):
        words = sdk(url).stream()
        assert next(words) == WORDS[0]
        with pytest.raises(Exception, match=r"(?i)connection") as caught:
            next(words)
        raised.append(caught.type)
    assert raised[0] is raised[1]
    assert sdk(proxy.url).ask() == ANSWER


def test_the_upstreams_certificate_is_checked(tls_provider, start_proxy):
    provider, trusted = tls_provider
    chat = Chat(start_proxy(upstream=provider.url).url)
    assert chat.ask() == ANSWER if trusted else status_of(chat.ask) == 502
    assert len(provider.received) == trusted


def think(url, messages):
    """One step of an agent: sends the history, and adds the reply and its call's result."""
    client = Anthropic(url).client
    marked = json.loads(json.dumps(messages))
    marked[-1]["content"][-1]["cache_control"] = {"type": "ephemeral"}
    reply = client.messages.create(
        model="claude-opus-5-5", max_tokens=99, thinking={"type": "adaptive"}, messages=marked
    )
    blocks = [block.model_dump(exclude_none=True) for block in reply.content]
    page = result(len(messages) % 7)
    answer = {"type": "tool_result", "tool_use_id": blocks[-1]["id"], "content": page}
    messages += [{"role": "assistant", "content": blocks}, {"role": "user", "content": [answer]}]


@pytest.mark.parametrize("preset", ["low", "medium", "high"])
def test_signed_thinking_stays_valid_across_two_copies(preset, provider, start_proxy):
    copies = [start_proxy("--preset", preset) for _ in range(2)]
    messages = [{"role": "user", "content": [{"type": "text", "text": QUESTION}]}]
    for step in range(20):
        think(copies[step % 2].url, messages)
    assert len(provider.received[-1].body) < 0.6 * len(json.dumps(messages))
    # The signatures cover the compressed history, so the upstream must notice any other.
    with pytest.raises(anthropic.BadRequestError, match="changed prefix"):
        think(provider.url, messages)


def test_a_missed_budget_keeps_signed_thinking_valid(provider, start_proxy):
    proxy = start_proxy("--budget", "3000")
    messages = [{"role": "user", "content": [{"type": "text", "text": QUESTION}]}]
    for _ in range(14):
        think(proxy.url, messages)
    assert 0 < proxy.metric('failures_total{reason="over_budget"}') < 14


def test_a_history_cut_to_a_budget_stays_sendable(provider, start_proxy):
    chat = Chat(start_proxy("--budget", "1500", "--strict").url)
    messages = chat.request["messages"]
    _, call, answer = messages
    for page in range(1, 60):
        calls = [{**call["tool_calls"][0], "id": f"p{page}"}]
        messages += [
            {**call, "tool_calls": calls},
            {**answer, "tool_call_id": f"p{page}", "content": result(page)},
        ]
    assert chat.ask() == ANSWER
    assert len(json.loads(provider.received[0].body)["messages"]) < len(messages)


def test_the_upstream_rejects_blank_text(provider):
    chat = Chat(provider.url)
    chat.request["messages"][0]["content"] = " "
    with pytest.raises(openai.BadRequestError, match="blank text"):
        chat.ask()


def test_shadow_and_strict_flags(provider, start_proxy):
    Chat(provider.url).ask()
    Chat(start_proxy("--shadow").url).ask()
    assert provider.received[0].body == provider.received[1].body
    assert Chat(start_proxy("--budget", "5").url).ask() == ANSWER
    assert status_of(Chat(start_proxy("--budget", "5", "--strict").url).ask) == 400


def test_termination_lets_a_stream_finish_and_nothing_was_logged(provider, proxy):
    provider.faults.append("pause")
    words = Chat(proxy.url).stream()
    assert next(words) == WORDS[0]
    proxy.process.terminate()
    provider.resume.set()
    assert list(words) == WORDS[1:]
    assert proxy.process.wait(30) == 0
    log = proxy.process.stdout.read()
    assert KEY not in log
    assert "shipped" not in log
