"""A LiteLLM pre-call hook. It needs `pip install "ctxpress[litellm]"`."""

import warnings
from typing import Any

from litellm.integrations.custom_logger import CustomLogger

from ctxpress import CompressionWarning, ContextManager, RequestError

# The key of each chat call's messages. Other calls also have an `input`: text to embed or speak.
_MESSAGES = {
    "completion": "messages",
    "acompletion": "messages",
    "anthropic_messages": "messages",
    "responses": "input",
    "aresponses": "input",
}
_COUNTED = ("model", "system", "instructions", "tools")


class CompressionHook(CustomLogger):
    """Compresses chat calls in the proxy, and async ones in the SDK.

    `options` are those of `ContextManager.compress`.
    """

    def __init__(self, manager: ContextManager | None = None, **options: Any) -> None:
        super().__init__()
        self.manager = manager or ContextManager(cache="stable")
        self.options = options

    async def async_pre_call_hook(
        self, user_api_key_dict: Any, cache: Any, data: dict[str, Any], call_type: Any
    ) -> dict[str, Any]:
        key = _MESSAGES.get(getattr(call_type, "value", call_type))
        if key is None or not data.get(key):
            return data
        body = {name: data[name] for name in (*_COUNTED, key) if name in data}
        try:
            compressed = await self.manager.compress_async(body, **self.options)
        except RequestError as error:
            warnings.warn(f"sent uncompressed: {error}", CompressionWarning, stacklevel=1)
            return data
        return {**data, key: compressed[key]}

    async def async_pre_call_deployment_hook(
        self, kwargs: dict[str, Any], call_type: Any
    ) -> dict[str, Any] | None:
        if kwargs.get("proxy_server_request"):
            return None  # The proxy has called the other hook.
        return await self.async_pre_call_hook(None, None, kwargs, call_type)
