"""A loopback provider that streams whatever a script decides, in each API's own events."""

import json
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Call:
    """A tool call. Arguments that are a string are the free text of a custom tool."""

    name: str
    arguments: dict | str
    namespace: str | None = None


def responses(reply, step):
    if not isinstance(reply, Call):
        content = [{"type": "output_text", "text": reply, "annotations": []}]
        item = {"type": "message", "role": "assistant", "content": content}
    elif isinstance(reply.arguments, str):
        item = {"type": "custom_tool_call", "name": reply.name, "input": reply.arguments}
    else:
        arguments = json.dumps(reply.arguments)
        item = {"type": "function_call", "name": reply.name, "arguments": arguments}
        item["namespace"] = reply.namespace
    item |= {"id": f"item_{step}", "call_id": f"call_{step}"}
    thought = {"type": "reasoning", "id": f"rs_{step}", "summary": [], "encrypted_content": "c2ln"}
    usage = {"input_tokens": 1000, "output_tokens": 9, "total_tokens": 1009}
    return [
        {"type": "response.created", "response": {"id": f"resp_{step}"}},
        *({"type": "response.output_item.done", "item": done} for done in (thought, item)),
        {"type": "response.completed", "response": {"id": f"resp_{step}", "usage": usage}},
    ]


def anthropic(reply, step):
    if isinstance(reply, Call):
        block = {"type": "tool_use", "id": f"toolu_{step}", "name": reply.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}
    usage = {"input_tokens": 1000, "output_tokens": 9}
    message = {"id": f"msg_{step}", "type": "message", "role": "assistant", "content": []}
    stop = {"stop_reason": "tool_use" if isinstance(reply, Call) else "end_turn"}
    return [
        {"type": "message_start", "message": {**message, "model": "m", "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def gemini(reply, _step):
    part = {"text": reply}
    if isinstance(reply, Call):
        call = {"name": reply.name, "args": reply.arguments}
        part = {"functionCall": call, "thoughtSignature": "c2ln"}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": {"promptTokenCount": 1000}}]


STREAMS = {
    "/v1/responses": responses,
    "/v1/messages": anthropic,
    "streamGenerateContent": gemini,
}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_args):
        pass

    def do_POST(self):
        raw = self.rfile.read(int(self.headers["content-length"]))
        stream = STREAMS.get(self.path.partition("?")[0].rpartition(":")[2])
        if not stream:
            self.send_error(404)
            return
        self.server.answered += 1
        events = stream(self.server.script(json.loads(raw)), self.server.answered)
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())


class ScriptedProvider(ThreadingHTTPServer):
    """`script` takes a request's body, and gives a `Call` or the text of a reply."""

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = script
        self.answered = 0
