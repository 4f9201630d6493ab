"""A loopback server that answers as OpenAI, Anthropic and Gemini do."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPMessage
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import provider_rules as rules

WORDS = ["All ", "shipped."]
INPUT_TOKENS = 1000
CACHED_TOKENS = 800
PATIENCE = 30


def chat(_body):
    base = {"id": "c", "created": 0, "model": "m"}
    usage = {
        "prompt_tokens": INPUT_TOKENS,
        "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
    }
    message = {"role": "assistant", "content": "".join(WORDS)}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    whole = {**base, "choices": [choice], "usage": usage}
    events = [{**base, "choices": [{"index": 0, "delta": {"content": word}}]} for word in WORDS]
    return whole, [*events, {**base, "choices": [], "usage": usage}, "[DONE]"]


def responses(_body):
    usage = {"input_tokens": INPUT_TOKENS, "input_tokens_details": {"cached_tokens": CACHED_TOKENS}}
    content = [{"type": "output_text", "text": "".join(WORDS), "annotations": []}]
    output = [{"type": "message", "id": "m", "role": "assistant", "content": content}]
    whole = {"id": "r", "object": "response", "output": output, "usage": usage}
    events = [{"type": "response.output_text.delta", "delta": word} for word in WORDS]
    return whole, [*events, {"type": "response.completed", "response": whole}]


def anthropic(body):
    usage = {
        "input_tokens": INPUT_TOKENS - CACHED_TOKENS,
        "cache_read_input_tokens": CACHED_TOKENS,
        "output_tokens": 2,
    }
    start = {"id": "m", "type": "message", "role": "assistant", "model": "m", "usage": usage}
    content = [{"type": "text", "text": "".join(WORDS)}]
    if "thinking" in body:
        signature = rules.signature(body, body["messages"])
        call = f"toolu_{len(body['messages'])}"
        content = [
            {"type": "thinking", "thinking": "One more page.", "signature": signature},
            {"type": "tool_use", "id": call, "name": "list_orders", "input": {}},
        ]
    deltas = [{"type": "text_delta", "text": word} for word in WORDS]
    return {**start, "content": content, "stop_reason": "end_turn"}, [
        {"type": "message_start", "message": {**start, "content": []}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def gemini(_body):
    usage = {"promptTokenCount": INPUT_TOKENS, "cachedContentTokenCount": CACHED_TOKENS}

    def reply(text):
        content = {"role": "model", "parts": [{"text": text}]}
        return {
            "candidates": [{"content": content, "finishReason": "STOP"}],
            "usageMetadata": usage,
        }

    return reply("".join(WORDS)), [reply(word) for word in WORDS]


def count(field):
    return lambda _body: ({field: INPUT_TOKENS}, [])


ENDPOINTS = {
    "/v1/chat/completions": (rules.check_chat, chat),
    "/v1/responses": (rules.check_responses, responses),
    "/v1/responses/input_tokens": (rules.check_responses, count("input_tokens")),
    "/v1/messages": (rules.check_anthropic, anthropic),
    "/v1/messages/count_tokens": (rules.check_anthropic, count("input_tokens")),
    "generateContent": (rules.check_gemini, gemini),
    "streamGenerateContent": (rules.check_gemini, gemini),
    "countTokens": (rules.check_gemini, count("totalTokens")),
}


@dataclass
class Received:
    headers: HTTPMessage
    body: bytes


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_args):
        pass

    def do_POST(self):
        raw = self.rfile.read(int(self.headers["content-length"]))
        self.server.received.append(Received(self.headers, raw))
        body = json.loads(raw)
        endpoint = self.path.partition("?")[0].rpartition(":")[2]
        check, answer = ENDPOINTS[endpoint]
        fault = self.server.faults.pop(0) if self.server.faults else None
        try:
            check(body)
        except rules.RejectedError as error:
            self.send_error_json(400, str(error))
            return
        whole, events = answer(body)
        if self.server.script:
            whole["content"][-1] |= self.server.script(body)
        if fault == "rate_limit":
            self.send_error_json(429, "Slow down.")
        elif fault == "stall":
            self.server.resume.wait(PATIENCE)
            self.close_connection = True
        elif body.get("stream") or endpoint == "streamGenerateContent":
            self.send_events(events, fault)
        else:
            self.send_json(200, whole)

    def send_error_json(self, status, message):
        self.send_json(status, {"error": {"code": status, "message": message}})

    def send_json(self, status, body):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(data)))
        if status == 429:
            self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(data)

    def send_events(self, events, fault):
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            data = event if isinstance(event, str) else json.dumps(event)
            chunk = f"{name}data: {data}\n\n".encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
            if fault and WORDS[0] in data and not self.survives(fault):
                self.close_connection = True
                return
        self.wfile.write(b"0\r\n\r\n")

    def survives(self, fault):
        return fault == "pause" and self.server.resume.wait(PATIENCE)


class FakeProvider(ThreadingHTTPServer):
    """Each entry of `faults` spoils one request: rate_limit, stall, or, after a stream's first
    word, die or pause (until `resume` is set). A `script` decides, from the request, the call that
    Claude makes after thinking."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.received = []
        self.faults = []
        self.script = None
        self.resume = threading.Event()


@contextmanager
def serving(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
