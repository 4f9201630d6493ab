"""For LangChain agents. It needs `pip install "ctxpress[langchain]"`."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.tools import StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from ctxpress import ContextManager
from ctxpress.recall import DESCRIPTION, NAME, PLACEHOLDER, input_schema

Request = ModelRequest[Any]
Response = ModelResponse[Any]


class CompressionMiddleware(AgentMiddleware[Any, Any]):
    """Compresses what each model call is sent. The agent's own state keeps the whole history.

    `recall` gives the agent a tool that gets back what was removed.
    """

    def __init__(
        self, manager: ContextManager | None = None, *, recall: bool = False, **options: Any
    ) -> None:
        self.tools = [_recall_tool()] if recall else []
        self.manager = manager or ContextManager(cache="stable")
        self.options = options

    def wrap_model_call(self, request: Request, handler: Callable[[Request], Response]) -> Response:
        return handler(self._compressed(request))

    async def awrap_model_call(
        self, request: Request, handler: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        return await handler(await asyncio.to_thread(self._compressed, request))

    def _compressed(self, request: Request) -> Request:
        # A budget covers the system text and the tool schemas too.
        body = {
            "model": getattr(request.model, "model_name", getattr(request.model, "model", None)),
            "system": request.system_message and request.system_message.content,
            "tools": [
                t if isinstance(t, dict) else convert_to_openai_tool(t) for t in request.tools
            ],
            "messages": request.messages,
        }
        sent = self.manager.compress(body, **self.options)
        # The system text may have gained a cache marker.
        system = request.system_message
        system = system and system.model_copy(update={"content": sent["system"]})
        return request.override(messages=sent["messages"], system_message=system)


def _recall_tool() -> StructuredTool:
    return StructuredTool(
        name=NAME, description=DESCRIPTION, args_schema=input_schema(), func=lambda **_: PLACEHOLDER
    )
