"""For LiteLLM's SDK and proxy. It needs `pip install "ctxpress[litellm]"`."""

import asyncio
import functools
import inspect
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar, cast

from litellm.integrations.custom_logger import CustomLogger

from ctxpress import CompressionWarning, ContextManager, RequestError
from ctxpress.recall import NAME, tool

__all__ = ["CompressionHook"]

Function = TypeVar("Function", bound=Callable[..., Any])

# The API of each chat call. Other calls also have an `input`: text to embed or speak.
_APIS = {
    "completion": "chat",
    "acompletion": "chat",
    "anthropic_messages": "anthropic",
    "create": "anthropic",
    "acreate": "anthropic",
    "responses": "responses",
    "aresponses": "responses",
}
# The arguments that are billed, or that decide what may change. Keys and clients stay out.
_BODY = (
    *("model", "system", "instructions", "tools", "functions", "tool_choice", "documents"),
    *("response_format", "text", "output_config", "thinking", "reasoning"),
    *("context_management", "truncation", "previous_response_id", "conversation"),
    *("cache_control", "prompt_cache_options"),
)
# Set while a wrapped call runs, so that the callback does not compress its request again.
_in_wrapped_call = ContextVar("in_wrapped_call", default=False)


class CompressionHook(CustomLogger):
    """Compresses chat calls: as a callback in the proxy, and through `wrap` in the SDK.

    `recall` adds the recall tool to calls that have tools; the caller must answer it. `options` are
    those of `ContextManager.compress`.
    """

    def __init__(
        self, manager: ContextManager | None = None, *, recall: bool = False, **options: Any
    ) -> None:
        super().__init__()
        self.recall = recall
        self.manager = manager or ContextManager(cache="stable")
        self.options = options

    def wrap(self, function: Function) -> Function:
        """`litellm.completion`, `responses` or their like, with each request compressed first.

        The SDK shows a callback only async calls with keyword arguments. This covers the others.
        """
        api = _APIS.get(function.__name__)
        if api is None:
            raise TypeError(f"expected one of {', '.join(_APIS)}, not {function.__name__}")
        parameters = inspect.signature(function).parameters.values()
        names = [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]
        if not names and api == "chat":
            names = ["model", "messages"]  # A router's methods hide their signature.

        def compressed(args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
            if len(args) > len(names):
                raise TypeError(f"{function.__name__} takes {len(names)} positional arguments")
            return self._compressed(dict(**dict(zip(names, args, strict=False)), **kwargs), api)

        def call(*args: Any, **kwargs: Any) -> Any:
            arguments = compressed(args, kwargs)
            with _wrapped_call():
                return function(**arguments)

        async def call_async(*args: Any, **kwargs: Any) -> Any:
            arguments = await asyncio.to_thread(compressed, args, kwargs)
            with _wrapped_call():
                return await function(**arguments)

        wrapper = call_async if inspect.iscoroutinefunction(function) else call
        return cast(Function, functools.wraps(function)(wrapper))

    async def async_pre_call_hook(
        self, user_api_key_dict: Any, cache: Any, data: dict[str, Any], call_type: Any
    ) -> dict[str, Any]:
        api = _APIS.get(getattr(call_type, "value", call_type))
        return data if api is None else await asyncio.to_thread(self._compressed, data, api)

    async def async_pre_call_deployment_hook(
        self, kwargs: dict[str, Any], call_type: Any
    ) -> dict[str, Any] | None:
        if kwargs.get("proxy_server_request") or _in_wrapped_call.get():
            return None  # It has been compressed.
        return await self.async_pre_call_hook(None, None, kwargs, call_type)

    def _compressed(self, arguments: dict[str, Any], api: str) -> dict[str, Any]:
        key = "input" if api == "responses" else "messages"
        if not arguments.get(key):
            return arguments
        if self.recall and arguments.get("tools") and NAME not in repr(arguments["tools"]):
            arguments = {**arguments, "tools": [*arguments["tools"], tool(api)]}
        given = {**(arguments.get("extra_body") or {}), **arguments}
        body = {name: given[name] for name in (*_BODY, key) if given.get(name) is not None}
        if schema := getattr(body.get("response_format"), "model_json_schema", None):
            body["response_format"] = {"type": "json_schema", "json_schema": {"schema": schema()}}
        try:
            result = self.manager.compress(body, **self.options)
        except RequestError as error:
            warnings.warn(f"sent uncompressed: {error}", CompressionWarning, stacklevel=1)
            return arguments
        result.pop("response_format", None)  # It was only there to be counted.
        return {name: result.get(name, value) for name, value in arguments.items()}


@contextmanager
def _wrapped_call() -> Iterator[None]:
    token = _in_wrapped_call.set(True)
    try:
        yield
    finally:
        _in_wrapped_call.reset(token)
