"""What goes in comes out in the same types, and is not changed."""

import copy
import json
from collections import OrderedDict, UserDict, deque, namedtuple
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from types import MappingProxyType, SimpleNamespace

import pydantic.v1
import pytest

from ctxpress import ContextManager, RequestError
from samples import PRETTY, ROWS, TIGHT, WORDY, agent, chat, png, say

Pair = namedtuple("Pair", "role text")
compress = ContextManager(compression="low").compress


@dataclass(frozen=True, slots=True)
class Frozen:
    role: str
    content: str


class Homemade:
    def __init__(self, content):
        self.type, self.content, self.owner = "human", content, self

    def __eq__(self, other):
        return self.content == other.content


class Wrapper:
    role = "user"

    def __init__(self, content):
        self.fields = {"content": content}

    content = property(
        lambda self: self.fields["content"], lambda self, text: self.fields.update(content=text)
    )

    def __eq__(self, other):
        return self.fields == other.fields


class OldModel(pydantic.v1.BaseModel):
    role: str
    content: str


@pytest.mark.parametrize(
    "build",
    [
        lambda text: [text],
        lambda text: (text,),
        lambda text: deque([text], 5),
        lambda text: [("user", text)],
        lambda text: [["user", text]],
        lambda text: [Pair("user", text)],
        lambda text: [say("user", text, trace=7)],
        lambda text: [say("user", ({"type": "text", "text": text},))],
        lambda text: [OrderedDict(say("user", text))],
        lambda text: [UserDict(say("user", text))],
        lambda text: [MappingProxyType(say("user", text))],
        lambda text: [Frozen("user", text)],
        lambda text: [SimpleNamespace(type="human", content=text)],
        lambda text: [Homemade(text)],
        lambda text: [Wrapper(text)],
        lambda text: [OldModel(role="user", content=text)],
        lambda text: {"model": "gpt-4o", "input": text, "temperature": 0.1},
        lambda text: {"contents": [{"parts": [{"text": text}]}]},
    ],
)
def test_each_shape_comes_back(build):
    given, expected = build(WORDY), build(TIGHT)
    result = compress(given)
    assert result == expected
    assert type(result) is type(expected)
    assert list(map(type, result)) == list(map(type, expected))
    assert given == build(WORDY)


def test_an_empty_list_stays_empty():
    assert compress([]) == []


def test_editing_the_output_leaves_the_input_alone():
    given = [say("system", [{"type": "text", "text": "Be brief."}]), say("user", "Hi")]
    snapshot = copy.deepcopy(given)
    result = compress(given)
    result[0]["content"][0]["cache_control"] = {"type": "ephemeral"}
    result.append(say("assistant", "Hello"))
    assert given == snapshot


def test_dropped_turns_leave_the_others_with_their_own_fields():
    given = [{**message, "tag": (index, object())} for index, message in enumerate(chat())]
    result = compress(given, token_budget=90)
    assert len(result) < len(given)
    for message in result:
        original = given[message["tag"][0]]
        assert message["tag"] is original["tag"]
        assert message["role"] == original["role"]
    assert [say(m["role"], m["content"]) for m in result] == compress(chat(), token_budget=90)


def test_values_that_json_cannot_hold_survive():
    extras = {
        "when": datetime(2027, 1, 2),
        "score": float("nan"),
        "huge": 10**40,
        "keyed": {1: {2}, None: b"\xff"},
        "handle": print,
        "kind": int,
    }
    [message] = compress([say("user", WORDY, **extras)])
    assert message.pop("content") == TIGHT
    assert message == {"role": "user", **extras}


def test_bytes_of_an_image_survive_and_count_by_its_size():
    def request(image):
        block = {"image": {"format": "png", "source": {"bytes": image}}}
        return {"modelId": "claude-haiku-4-5", "messages": [say("user", [block, {"text": WORDY}])]}

    small, large = png(56, 56), png(840, 840)
    image, text = compress(request(small))["messages"][0]["content"]
    assert image["image"]["source"]["bytes"] is small
    assert text == {"text": TIGHT}
    count = ContextManager().estimate_tokens
    assert count(request(large)) > count(request(small)) + 800


def test_a_structured_result_keeps_its_values_in_its_new_form():
    extras = {"sent": datetime(2027, 1, 2), "fee": Decimal("1.10"), "seal": b"\0\1", "n": 10**40}
    result = {"name": "parcels", "response": {"rows": [{**row, **extras} for row in ROWS]}}
    contents = [
        {"role": "user", "parts": [{"text": "Which parcels are on their way?"}]},
        {"role": "model", "parts": [{"functionCall": {"name": "parcels", "args": {}}}]},
        {"role": "user", "parts": [{"functionResponse": result}]},
    ]
    shown = repr(compress(contents)[2])
    assert len(shown) < len(repr(contents[2])) / 3
    assert all(repr(value) in shown for value in extras.values())


def test_blocks_keep_their_identity_when_stale_thinking_goes():
    def reply(number):
        thought = {"type": "thinking", "thinking": "Let me weigh this. " * 40, "signature": "c2ln"}
        return say("assistant", [thought, SimpleNamespace(type="text", text=f"Answer {number}.")])

    messages = [say("user", "One?"), reply(1), say("user", "Two?"), reply(2), say("user", "Three?")]
    result = compress({"model": "claude-opus-4-5", "messages": messages}, token_budget=100)
    assert result["messages"][1]["content"][0] is messages[1]["content"][1]


def test_a_lone_surrogate_leaves_its_text_alone():
    broken = WORDY + "\ud83d"
    given = [say("user", broken, **{"\udc00": 1}), say("assistant", "Yes."), say("user", WORDY)]
    assert compress(given) == [*given[:2], say("user", TIGHT)]
    with pytest.raises(RequestError, match="UTF-8"):
        compress(json.dumps([broken], ensure_ascii=False))


def test_unreadable_messages_are_located():
    with pytest.raises(RequestError, match=r"messages\[1\]"):
        compress([WORDY, object()])
    with pytest.raises(RequestError, match="invalid JSON"):
        compress("[1,")
    loop = say("user", "Hi")
    loop["self"] = loop
    with pytest.raises(RequestError, match="holds itself"):
        compress([loop])


def test_openai_objects_among_dicts():
    from openai import NOT_GIVEN
    from openai.types.chat import ChatCompletionMessage

    plain = [say("user", "Why cache?"), say("assistant", WORDY), *agent()]
    given = [ChatCompletionMessage(**m) if m["role"] == "assistant" else m for m in plain]
    result = compress({"messages": given, "tools": NOT_GIVEN})
    assert result["tools"] is NOT_GIVEN
    assert result["messages"][1] == ChatCompletionMessage(role="assistant", content=TIGHT)
    assert result["messages"][3] is given[3]
    assert result["messages"][4] == compress(plain)[4] != plain[4]
    assert given[1].content == WORDY


def test_openai_responses_items_among_dicts():
    from openai.types.responses import ResponseFunctionToolCall, ResponseReasoningItem

    given = [
        say("user", "Which parcels are on their way?"),
        ResponseReasoningItem(id="r", type="reasoning", summary=[], encrypted_content="c2ln"),
        ResponseFunctionToolCall(type="function_call", call_id="c", name="parcels", arguments="{}"),
        {"type": "function_call_output", "call_id": "c", "output": PRETTY},
    ]
    result = compress({"input": given})["input"]
    assert result[:3] == given[:3]
    assert len(result[3]["output"]) < len(PRETTY) / 2


def test_anthropic_blocks_inside_dicts():
    from anthropic.types import TextBlock, ToolUseBlock

    call = ToolUseBlock(type="tool_use", id="t", name="parcels", input={})
    given = [
        say("user", "Which parcels are on their way?"),
        say("assistant", [TextBlock(type="text", text=WORDY), call]),
        say("user", [{"type": "tool_result", "tool_use_id": "t", "content": PRETTY}]),
    ]
    snapshot = copy.deepcopy(given)
    result = compress(given)
    assert result[1]["content"] == [TextBlock(type="text", text=TIGHT), call]
    assert len(result[2]["content"][0]["content"]) < len(PRETTY) / 2
    assert given == snapshot


def test_google_contents_among_dicts():
    from google.genai.types import Content, FunctionCall, GenerateContentConfig, Part

    image = Part.from_bytes(data=png(64, 64), mime_type="image/png")
    signed = Part(function_call=FunctionCall(name="parcels", args={}), thought_signature=b"\xff\0")
    answer = Part.from_function_response(name="parcels", response={"rows": ROWS})
    given = {
        "contents": [
            {"role": "user", "parts": [image, Part(text=WORDY)]},
            Content(role="model", parts=[signed]),
            Content(role="user", parts=[answer]),
        ],
        "config": GenerateContentConfig(system_instruction=WORDY, tools=[len]),
    }
    snapshot = copy.deepcopy(given)
    result = compress(given)
    asked, called, answered = result["contents"]
    assert asked["parts"] == [image, Part(text=TIGHT)]
    assert called is given["contents"][1]
    assert result["config"] is given["config"]
    assert len(answered.model_dump_json(exclude_none=True)) < len(json.dumps(ROWS)) / 2
    assert given == snapshot


def test_google_parts_in_place_of_messages():
    from google.genai.types import Part

    image = Part.from_bytes(data=png(64, 64), mime_type="image/png")
    assert compress([image, Part(text=WORDY), "Why?"]) == [image, Part(text=TIGHT), "Why?"]
    with pytest.raises(RequestError, match="no `role`"):
        compress([{"speaker": "system", "text": WORDY}])


def test_langchain_messages():
    from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

    artifact = []
    artifact.append(artifact)
    given = [
        SystemMessage(WORDY),
        HumanMessage(WORDY, id="h1", name="ada"),
        AIMessage("", tool_calls=[{"name": "parcels", "args": {}, "id": "c"}]),
        ToolMessage(PRETTY, tool_call_id="c", artifact=artifact),
    ]
    result = compress(given)
    assert result[:3] == [given[0], HumanMessage(TIGHT, id="h1", name="ada"), given[2]]
    assert (type(result[3]), result[3].tool_call_id) == (ToolMessage, "c")
    assert result[3].artifact is artifact
    assert result[3].content == compress(agent())[2]["content"]
    assert (given[1].content, given[3].content) == (WORDY, PRETTY)
