"""The built-in back ends. They speak HTTP themselves, or go through a client that you pass."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

from ctxpress import _checks, _native
from ctxpress.llm.base import LLMBackend

_TIMEOUT = 60.0


class _Provider(LLMBackend):
    _protocol: ClassVar[str]

    def __init__(
        self, model: str, client: Any, base_url: str | None, api_key: str | None, timeout: float
    ) -> None:
        if isinstance(client, str):
            raise TypeError(f"client must be an SDK client; did you mean model={client!r}?")
        self.model, self.client = model, client
        self._connection = (base_url, api_key, _checks.number("timeout", timeout))
        _ = self._backend  # A missing key or a bad URL shows now.

    def summarize(self, text: str, max_tokens: int) -> str:
        return self._backend.summarize(text, _checks.count("max_tokens", max_tokens, 1))

    def deduplicate(self, turns: list[str]) -> list[int]:
        return self._backend.deduplicate(turns)

    def __getstate__(self) -> dict[str, Any]:
        # A key from the environment stays out of the pickle: each worker reads its own.
        return {name: value for name, value in vars(self).items() if name != "_http"}

    @property
    def _backend(self) -> _native.Backend:
        if self.client is None:
            return self._http
        return _native.Backend.through(self._protocol, self.model, self._post)

    @cached_property
    def _http(self) -> _native.Backend:
        return _native.Backend(self._protocol, self.model, *self._connection)

    @abstractmethod
    def _post(self, body: dict[str, Any]) -> Any:
        """Sends the provider's request body through `client`, and returns its reply as JSON."""


def _text(reply: Any, *path: str | int) -> str | None:
    """The string at this path of attributes, keys and positions, if there is one.

    A client's reply may be an SDK's model, a dict, or any object with the SDK's attributes.
    """
    value = _at(reply, *path)
    return value if isinstance(value, str) else None


def _at(value: Any, *path: str | int) -> Any:
    for step in path:
        if isinstance(step, int):
            value = value[step] if isinstance(value, Sequence) and value else None
        else:
            value = value.get(step) if isinstance(value, Mapping) else getattr(value, step, None)
    return value


class OpenAIBackend(_Provider):
    """Chat Completions. It reads `OPENAI_API_KEY` and `OPENAI_BASE_URL`."""

    _protocol = "openai"

    def __init__(
        self,
        client: Any = None,
        model: str = "gpt-5.4-mini",
        *,
        api_key: str | None = None,
        base_url: str | None = None,
        timeout: float = _TIMEOUT,
    ) -> None:
        super().__init__(model, client, base_url, api_key, timeout)

    def _post(self, body: dict[str, Any]) -> Any:
        choice = _at(self.client.chat.completions.create(**body), "choices", 0)
        message = {key: _text(choice, "message", key) for key in ("content", "refusal")}
        finish = _text(choice, "finish_reason") or "stop"
        return {"choices": [{"message": message, "finish_reason": finish}]}


class OpenAICompatibleBackend(OpenAIBackend):
    """A server that imitates OpenAI, such as vLLM. `OPENAI_API_KEY` is never sent to it."""

    def __init__(
        self,
        base_url: str,
        model: str,
        *,
        api_key: str | None = None,
        client: Any = None,
        timeout: float = _TIMEOUT,
    ) -> None:
        key = api_key or "none"
        super().__init__(client, model, api_key=key, base_url=base_url, timeout=timeout)


class AnthropicBackend(_Provider):
    """Messages. It reads `ANTHROPIC_API_KEY` and `ANTHROPIC_BASE_URL`."""

    _protocol = "anthropic"

    def __init__(
        self,
        client: Any = None,
        model: str = "claude-haiku-4-5",
        *,
        api_key: str | None = None,
        base_url: str | None = None,
        timeout: float = _TIMEOUT,
    ) -> None:
        super().__init__(model, client, base_url, api_key, timeout)

    def _post(self, body: dict[str, Any]) -> Any:
        reply = self.client.messages.create(**body)
        content = [{"text": _text(block, "text")} for block in _at(reply, "content") or ()]
        return {"content": content, "stop_reason": _text(reply, "stop_reason") or "end_turn"}


class ClaudeBackend(AnthropicBackend):
    """`AnthropicBackend`, with the model as its first argument."""

    def __init__(self, model: str = "claude-haiku-4-5", **connection: Any) -> None:
        super().__init__(model=model, **connection)


class GeminiBackend(_Provider):
    """`generateContent`. It reads `GOOGLE_API_KEY` or `GEMINI_API_KEY`.

    `model` is a name or a `GenerativeModel`, and `client` a `google.genai.Client`.
    """

    _protocol = "gemini"

    def __init__(
        self,
        model: Any = None,
        *,
        model_name: str = "gemini-3.5-flash-lite",
        api_key: str | None = None,
        base_url: str | None = None,
        client: Any = None,
        timeout: float = _TIMEOUT,
    ) -> None:
        self._is_model = model is not None and not isinstance(model, str)
        if isinstance(model, str):
            model_name = model
        elif self._is_model:
            client = model
        super().__init__(model_name, client, base_url, api_key, timeout)

    def _post(self, body: dict[str, Any]) -> Any:
        instruction = body["systemInstruction"]["parts"][0]["text"]
        prompt = body["contents"][0]["parts"][0]["text"]
        config = {"max_output_tokens": body["generationConfig"]["maxOutputTokens"]}
        if self._is_model or not hasattr(self.client, "models"):
            # A `GenerativeModel` takes no instruction with a call.
            reply = self.client.generate_content([instruction, prompt], generation_config=config)
        else:
            config["system_instruction"] = instruction
            generate = self.client.models.generate_content
            reply = generate(model=self.model, contents=prompt, config=config)
        reason = _at(reply, "candidates", 0, "finish_reason")
        refusal = _text(reply, "prompt_feedback", "block_reason")
        finish = _text(reason, "name") or _text(reason) or refusal or "STOP"
        # Asking an unfinished reply for its text may raise.
        content = {"parts": [{"text": _text(reply, "text")}] if finish == "STOP" else []}
        return {"candidates": [{"content": content, "finishReason": finish}]}


class OllamaBackend(_Provider):
    """`/api/chat`. It reads `OLLAMA_HOST`."""

    _protocol = "ollama"

    def __init__(
        self,
        model: str = "llama3.2",
        *,
        host: str | None = None,
        client: Any = None,
        timeout: float = _TIMEOUT,
    ) -> None:
        super().__init__(model, client, host, None, timeout)

    def _post(self, body: dict[str, Any]) -> Any:
        reply = self.client.chat(**{key: body[key] for key in ("model", "messages", "options")})
        message = {"content": _text(reply, "message", "content")}
        return {"message": message, "done_reason": _text(reply, "done_reason") or "stop"}
