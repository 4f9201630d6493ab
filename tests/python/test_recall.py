import asyncio
import json
import re
from random import Random

import pytest

from ctxpress import ConfigError, ContextManager, recall
from samples import agent, chat, say

WORDS = sorted({word for message in chat() for word in re.findall("[a-z]+", message["content"])})
REPORT = "\n".join(" ".join(Random(n).sample(WORDS, 12)).capitalize() + "." for n in range(180))
BUDGET = 900


def marked_id(text):
    return re.search(r"recall ([a-z0-9]{4,12})", text)[1]


def report() -> str:
    """Describes the depots."""
    return REPORT


def test_a_placeholder_is_filled_in():
    manager = ContextManager()
    body = {"messages": agent(REPORT), "tools": [recall.tool("chat")]}
    sent = manager.compress(body, BUDGET)["messages"][2]["content"]
    missing = next(line for line in REPORT.splitlines() if line not in sent)
    arguments = {"id": marked_id(sent), "find": missing}
    assert missing in manager.answer_recall(body, arguments)

    function = {"name": recall.NAME, "arguments": json.dumps(arguments)}
    body["messages"] += [
        say("assistant", None, tool_calls=[{"id": "r", "type": "function", "function": function}]),
        say("tool", recall.PLACEHOLDER, tool_call_id="r"),
    ]
    assert missing in manager.compress(body, BUDGET)["messages"][-1]["content"]
    with pytest.raises(ConfigError, match="anthropic"):
        recall.tool("claude")


def test_a_langchain_agent_recalls():
    from langchain.agents import create_agent
    from langchain_core.messages import AIMessage

    from ctxpress.langchain.middleware import CompressionMiddleware
    from test_integrations import Scripted

    class Recalling(Scripted):
        def _generate(self, messages, *args, **kwargs):
            if len(self.seen) == 1:
                wanted = {"id": marked_id(messages[-1].content), "lines": "90-91"}
                call = {"name": recall.NAME, "args": wanted, "id": "r"}
                self.replies.insert(0, AIMessage("", tool_calls=[call]))
            return super()._generate(messages, *args, **kwargs)

    call = AIMessage("", tool_calls=[{"name": "report", "args": {}, "id": "c"}])
    model = Recalling(replies=[call, AIMessage("Done.")], seen=[])
    middleware = CompressionMiddleware(recall=True, token_budget=BUDGET)
    create_agent(model, [report], middleware=[middleware]).invoke({"messages": ["Who rests?"]})
    assert REPORT.splitlines()[89] in model.seen[2][-1].content


def test_a_pydantic_ai_agent_recalls():
    from pydantic_ai import Agent
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    from ctxpress.pydantic_ai import Compression

    def reply(messages, _info):
        last = messages[-1].parts[-1]
        if last.part_kind == "user-prompt":
            return ModelResponse([ToolCallPart("report")])
        if last.tool_name == "report":
            wanted = {"id": marked_id(last.content), "lines": "90-91"}
            return ModelResponse([ToolCallPart(recall.NAME, wanted)])
        return ModelResponse([TextPart(last.content)])

    capability = Compression(recall=True, token_budget=BUDGET)
    done = Agent(FunctionModel(reply), tools=[report], capabilities=[capability]).run_sync(
        "Who rests?"
    )
    assert REPORT.splitlines()[89] in done.output


def test_litellm_offers_the_tool_once_to_calls_that_have_tools():
    from ctxpress.litellm import CompressionHook

    def sent(**data):
        hook = CompressionHook(recall=True)
        return asyncio.run(hook.async_pre_call_hook(None, None, data, "acompletion"))

    own = {"type": "function", "function": {"name": "parcels"}}
    once = sent(messages=["Hi"], tools=[own])
    assert once["tools"] == sent(**once)["tools"] == [own, recall.tool("chat")]
    assert "tools" not in sent(messages=["Hi"])
