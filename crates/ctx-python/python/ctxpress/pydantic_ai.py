"""For Pydantic AI agents. It needs `pip install "ctxpress[pydantic-ai]"`."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from pydantic_ai import FunctionToolset, RunContext, Tool
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import ModelMessage
from pydantic_ai.models import ModelRequestContext

from ctxpress import ContextManager
from ctxpress.recall import DESCRIPTION, NAME, PLACEHOLDER, input_schema

__all__ = ["Compression", "history_processor"]

History = list[ModelMessage]


class Compression(AbstractCapability[Any]):
    """Compresses what each model call is sent. The run keeps its whole history.

    `recall` gives the agent a tool that gets back what was removed. `options` are those of
    `ContextManager.compress`.
    """

    def __init__(
        self, manager: ContextManager | None = None, *, recall: bool = False, **options: Any
    ) -> None:
        self.recall = recall
        self.manager = manager or ContextManager(cache="stable")
        self.options = options

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    def get_toolset(self) -> FunctionToolset[Any] | None:
        if not self.recall:
            return None
        tool = Tool.from_schema(lambda **_: PLACEHOLDER, NAME, DESCRIPTION, input_schema())
        return FunctionToolset([tool])

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        # A budget covers the tool schemas too.
        offered = request_context.model_request_parameters
        body = {
            "model": request_context.model.model_name,
            "tools": [
                {
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": tool.parameters_json_schema,
                    "defer_loading": tool.defer_loading,
                }
                for tool in (*offered.function_tools, *offered.output_tools)
            ],
            "messages": request_context.messages,
        }
        compressed = await self.manager.compress_async(body, **self.options)
        return replace(request_context, messages=compressed["messages"])


def history_processor(
    manager: ContextManager | None = None, **options: Any
) -> Callable[[RunContext[Any], History], Awaitable[History]]:
    """A function for `ProcessHistory`. Pydantic AI stores its result in place of the history."""
    compress = (manager or ContextManager(cache="stable")).compress_async

    async def process(ctx: RunContext[Any], messages: History) -> History:
        body = {"model": ctx.model.model_name, "messages": messages}
        compressed: History = (await compress(body, **options))["messages"]
        return compressed

    return process
