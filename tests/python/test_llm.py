import json
import pickle
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

from ctxpress import CompressionWarning, ConfigError, ContextManager, LLMError
from ctxpress.llm import OpenAICompatibleBackend
from ctxpress.llm.adapters import ClaudeBackend, GeminiBackend, OllamaBackend, OpenAIBackend
from ctxpress.llm.base import LLMBackend
from samples import chat


def summarized(backend, **settings):
    manager = ContextManager(compression="low", llm_backend=backend, **settings)
    return manager.compress(chat(), return_stats=True)


def assert_summary_is_used(backend, server):
    result = summarized(backend)
    assert result.stats.llm_tier_applied
    assert server.answer in json.dumps(result.messages)
    assert result.messages[0] == chat()[0]
    assert result.stats.llm_dedup_turns_before == len(chat())
    assert result.stats.llm_dedup_turns_after == len(result.messages) < len(chat())


@pytest.mark.parametrize(
    ("kind", "address", "key", "header"),
    [
        (OpenAIBackend, "OPENAI_BASE_URL", "OPENAI_API_KEY", "authorization"),
        (ClaudeBackend, "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "x-api-key"),
        (GeminiBackend, "GOOGLE_GEMINI_BASE_URL", "GOOGLE_API_KEY", "x-goog-api-key"),
        (OllamaBackend, "OLLAMA_HOST", "OLLAMA_API_KEY", "authorization"),
    ],
)
def test_back_ends_read_the_environment(model_server, monkeypatch, kind, address, key, header):
    monkeypatch.setenv(address, model_server.url)
    monkeypatch.setenv(key, "made-up-key")
    pickled = pickle.dumps(kind())
    assert b"made-up-key" not in pickled
    assert_summary_is_used(pickle.loads(pickled), model_server)
    assert model_server.received[0][0][header].endswith("made-up-key")


def test_back_ends_use_the_callers_client(model_server):
    import anthropic
    import ollama
    import openai
    from google import genai

    url = model_server.url
    for backend in [
        OpenAIBackend(openai.OpenAI(base_url=url, api_key="k")),
        ClaudeBackend(client=anthropic.Anthropic(base_url=url, api_key="k")),
        GeminiBackend(client=genai.Client(api_key="k", http_options={"base_url": url})),
        OllamaBackend(client=ollama.Client(url)),
    ]:
        assert_summary_is_used(backend, model_server)


def test_a_generative_model_object_is_called():
    def generate_content(contents, generation_config):
        finished = SimpleNamespace(finish_reason=SimpleNamespace(name="STOP"))
        text = f"{generation_config['max_output_tokens']}: {contents[1]}"
        return SimpleNamespace(text=text, candidates=[finished])

    backend = GeminiBackend(SimpleNamespace(generate_content=generate_content))
    assert backend.summarize("Leeks.", 50).startswith("50: Leeks.")


def test_another_server_never_gets_the_openai_key(model_server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key")
    assert_summary_is_used(OpenAICompatibleBackend(model_server.url, "small"), model_server)
    assert "made-up-key" not in str(model_server.received[0][0])


def test_a_missing_key_shows_at_once():
    with pytest.raises(ConfigError, match="OPENAI_API_KEY"):
        OpenAIBackend()


def test_a_failure_leaves_tier_1_and_a_warning(model_server):
    model_server.status = 401
    backend = OpenAIBackend(base_url=model_server.url)
    with pytest.raises(LLMError, match="HTTP 401"):
        backend.summarize("text", 10)
    with pytest.warns(CompressionWarning, match="HTTP 401"):
        result = summarized(backend)
    assert result.messages == ContextManager(compression="low").compress(chat())
    assert "HTTP 401" in result.stats.warnings_emitted[0]


class Recording(LLMBackend):
    def __init__(self, error=None):
        self.calls, self.error = [], error

    def summarize(self, text, max_tokens):
        self.calls.append(max_tokens)
        if self.error:
            raise self.error
        return "A garden was planned."

    def deduplicate(self, turns):
        self.calls.append("deduplicate")
        return [index for index, turn in enumerate(turns) if "kale" not in turn]


@pytest.mark.parametrize(
    ("mode", "calls"),
    [
        ("replace_all", ["deduplicate", 64]),
        ("dedupe_only", ["deduplicate"]),
        ("summarize_only", [64]),
    ],
)
def test_a_custom_back_end_is_asked_what_the_mode_needs(mode, calls):
    backend = Recording()
    result = summarized(backend, llm_mode=mode, llm_max_summary_tokens=64)
    assert backend.calls == calls
    assert "Loosen the soil well before the kale" not in json.dumps(result.messages)


def test_previews_and_short_requests_call_no_model():
    backend = Recording()
    manager = ContextManager(llm_backend=backend, llm_min_input_chars=0)
    manager.preview(chat())
    manager.recommend_preset(chat(), 100)
    summarized(backend, llm_min_input_chars=10**6)
    assert backend.calls == []


def test_a_custom_failure_is_named_but_not_quoted():
    with pytest.warns(CompressionWarning, match="raised OSError$"):
        assert not summarized(Recording(OSError("made-up-key"))).stats.llm_tier_applied
    with pytest.raises(KeyboardInterrupt):
        summarized(Recording(KeyboardInterrupt()))


class Plain:
    def __init__(self, **attributes):
        vars(self).update(attributes)


@pytest.mark.parametrize("kind", [Plain, SimpleNamespace, MagicMock])
def test_a_clients_reply_may_be_any_object_with_the_sdks_attributes(kind):
    def answers(**reply):
        return lambda *_args, **_kwargs: kind(**reply)

    def openai(**choice):
        create = answers(choices=[kind(message=kind(content="Leeks."), **choice)])
        return OpenAIBackend(kind(chat=kind(completions=kind(create=create))))

    for backend in [
        openai(),
        ClaudeBackend(client=kind(messages=kind(create=answers(content=[kind(text="Leeks.")])))),
        GeminiBackend(kind(generate_content=answers(text="Leeks."))),
        GeminiBackend(client=kind(models=kind(generate_content=answers(text="Leeks.")))),
        OllamaBackend(client=kind(chat=answers(message=kind(content="Leeks.")))),
    ]:
        assert backend.summarize("text", 10) == "Leeks."
    with pytest.raises(LLMError):
        openai(finish_reason="length").summarize("text", 10)
