"""`ctxpress mcp` under the official MCP client, alone and with the proxy."""

import asyncio
import json
import random
import re

import mcp
import pytest
from sdk_clients import Anthropic

RECALL = "mcp__ctxpress__recall"
NOUNS = ["ledger", "customer", "retry", "queue", "mailer", "refund", "account", "invoice"]


def connect(binary, **options):
    return mcp.Client(mcp.StdioServerParameters(command=binary, args=["mcp"]), **options)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_server_offers_one_harmless_tool(mode, binary):
    async def session():
        async with connect(binary, mode=mode) as client:
            [tool] = (await client.list_tools()).tools
            assert (tool.name, tool.annotations.read_only_hint) == ("recall", True)
            assert set(tool.input_schema["properties"]) == {"id", "find", "lines"}
            for arguments in ({"id": "ab12"}, {"id": 7}, None):
                answer = await client.call_tool("recall", arguments)
                assert not answer.is_error
                assert "ctxpress" in answer.content[0].text
            with pytest.raises(mcp.MCPError, match="the only tool"):
                await client.call_tool("forget", {})

    asyncio.run(session())


def audit():
    pick = random.Random(1)
    return [
        f"The {pick.choice(NOUNS)} job j{n}x waits for the {pick.choice(NOUNS)} with a limit of "
        f"{pick.randrange(10_000, 99_999)} rows."
        for n in range(700)
    ]


class Model:
    """Runs an audit, recalls a line that was cut from it, and copies that line's number."""

    def __init__(self):
        self.job = None

    def __call__(self, body):
        step, last = len(body["messages"]) // 2, json.dumps(body["messages"][-1])
        if step == 0:
            return {"name": "audit", "input": {}}
        if step == 1:
            self.job = next(f"j{n}x" for n in range(300, 700) if f"j{n}x" not in last)
            marker = re.search(r"recall ([a-z0-9]{4,12})\b", last)
            return {"name": RECALL, "input": {"id": marker[1], "find": self.job}}
        # It looks in the whole history, so that later steps fail if the recalled text goes again.
        limit = re.search(rf"{self.job} waits for the \w+ with a limit of (\d+)", json.dumps(body))
        return {"name": "edit", "input": {"old": "LIMIT = 0", "new": f"LIMIT = {limit[1]}"}}


def test_a_cut_is_recalled_and_used_in_an_edit(binary, provider, proxy, tmp_path):
    settings = tmp_path / "settings.py"
    settings.write_text("LIMIT = 0\n")
    provider.script = model = Model()
    messages = [{"role": "user", "content": "Set the limit that the stuck job needs."}]
    claude = Anthropic(proxy.url).client

    async def perform(client, call):
        if call.name == RECALL:
            return (await client.call_tool("recall", call.input)).content[0].text
        if call.name == "audit":
            return "\n".join(audit())
        settings.write_text(settings.read_text().replace(call.input["old"], call.input["new"]))
        return "Done."

    async def agent():
        async with connect(binary) as client:
            [offered] = (await client.list_tools()).tools
            tools = [
                *({"name": name, "input_schema": {"type": "object"}} for name in ("audit", "edit")),
                {
                    "name": RECALL,
                    "description": offered.description,
                    "input_schema": offered.input_schema,
                },
            ]
            # The provider signs its thinking over all that it was sent, and so refuses any change.
            for _ in range(5):
                reply = claude.messages.create(
                    model="claude-opus-5-5",
                    max_tokens=99,
                    thinking={"type": "adaptive"},
                    cache_control={"type": "ephemeral"},
                    tools=tools,
                    messages=messages,
                )
                call = reply.content[-1]
                content = await perform(client, call)
                result = {"type": "tool_result", "tool_use_id": call.id, "content": content}
                blocks = [block.model_dump(exclude_none=True) for block in reply.content]
                messages.append({"role": "assistant", "content": blocks})
                messages.append({"role": "user", "content": [result]})

    asyncio.run(agent())
    [line] = (line for line in audit() if f" {model.job} " in line)
    assert settings.read_text() == f"LIMIT = {line.split()[-2]}\n"
    placeholder = messages[4]["content"][0]["content"]
    recalled = json.loads(provider.received[-1].body)["messages"][4]["content"][0]["content"]
    assert line in recalled
    assert placeholder not in recalled
    assert len(provider.received[-1].body) < 0.6 * len(json.dumps(messages))
