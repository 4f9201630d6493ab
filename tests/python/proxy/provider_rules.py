"""The checks for which the providers answer HTTP 400."""

import hashlib
import json
from collections import Counter


class RejectedError(Exception):
    """The provider would not take this request."""


def require(condition, message):
    if not condition:
        raise RejectedError(message)


def require_text(content):
    if isinstance(content, str):
        require(content.strip(), "blank text")
    elif isinstance(content, list):
        for block in content:
            require_text(block.get("text"))
            require_text(block.get("content"))


def check_chat(body):
    waiting = set()
    for message in body["messages"]:
        require_text(message.get("content"))
        if message["role"] == "tool":
            require(message["tool_call_id"] in waiting, "orphaned result")
            waiting.remove(message["tool_call_id"])
        else:
            require(not waiting, "unanswered call")
            waiting = {call["id"] for call in message.get("tool_calls") or []}
    require(not waiting, "unanswered call")


def check_responses(body):
    waiting = set()
    for item in body["input"]:
        require_text(item.get("content", item.get("output")))
        if item.get("type") == "function_call":
            waiting.add(item["call_id"])
        elif item.get("type") == "function_call_output":
            require(item["call_id"] in waiting, "orphaned result")
            waiting.remove(item["call_id"])
    require(not waiting, "unanswered call")


def signature(body, messages):
    """Binds a thinking block to all that came before it, cache markers aside."""
    prefix = json.dumps([body.get("system"), body.get("tools"), messages])
    bare = json.loads(
        prefix, object_hook=lambda o: {k: v for k, v in o.items() if k != "cache_control"}
    )
    return hashlib.sha256(json.dumps(bare).encode()).hexdigest()


def check_anthropic(body):
    calls = set()
    for index, message in enumerate(body["messages"]):
        require_text(message["content"])
        blocks = message["content"] if isinstance(message["content"], list) else []
        results = {block["tool_use_id"] for block in blocks if block["type"] == "tool_result"}
        require(results <= calls, "orphaned result")
        require(results == calls, "unanswered call")
        calls = {block["id"] for block in blocks if block["type"] == "tool_use"}
        for block in blocks:
            if block["type"] == "thinking":
                expected = signature(body, body["messages"][:index])
                require(block["signature"] == expected, "changed prefix ahead of thinking")
    require(body["messages"][-1]["role"] == "user", "assistant last")


def check_gemini(body):
    calls = Counter()
    for content in body["contents"]:
        parts = content["parts"]
        require_text(parts)
        answers = [part["functionResponse"] for part in parts if "functionResponse" in part]
        require(all(isinstance(a["response"], dict) for a in answers), "response is no object")
        require(Counter(answer["name"] for answer in answers) == calls, "orphaned result")
        calls = Counter(part["functionCall"]["name"] for part in parts if "functionCall" in part)
