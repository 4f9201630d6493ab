"""One conversation through each official SDK, behind one interface."""

import json

import anthropic
import openai
from google import genai

KEY = "sk-test-0123456789"
QUESTION = "Which orders have shipped?"
TIMEOUT = 60


def orders(page=0):
    numbers = range(page * 30, page * 30 + 30)
    return [{"order_id": n, "status": "shipped", "total_cents": n * 37} for n in numbers]


def result(page=0):
    return json.dumps(orders(page), indent=2)


class Chat:
    api = "chat"

    def __init__(self, url, retries=0, *, orphan=False):
        self.client = openai.OpenAI(
            base_url=f"{url}/v1", api_key=KEY, max_retries=retries, timeout=TIMEOUT
        )
        self.request = self.build(slice(2 if orphan else 1, None))

    def build(self, kept):
        function = {"name": "list_orders", "arguments": "{}"}
        call = {"id": "c1", "type": "function", "function": function}
        turns = [
            {"role": "user", "content": QUESTION},
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c1", "content": result()},
        ]
        return {"model": "gpt-5.4", "messages": [turns[0], *turns[kept]]}

    def ask(self):
        return self.client.chat.completions.create(**self.request).choices[0].message.content

    def stream(self):
        for chunk in self.client.chat.completions.create(**self.request, stream=True):
            yield from (choice.delta.content for choice in chunk.choices)


class Responses(Chat):
    api = "responses"

    def build(self, kept):
        items = [
            {"role": "user", "content": QUESTION},
            {"type": "function_call", "call_id": "c1", "name": "list_orders", "arguments": "{}"},
            {"type": "function_call_output", "call_id": "c1", "output": result()},
        ]
        return {"model": "gpt-5.4", "input": [items[0], *items[kept]]}

    def ask(self):
        return self.client.responses.create(**self.request).output_text

    def stream(self):
        events = self.client.responses.create(**self.request, stream=True)
        yield from (event.delta for event in events if event.type == "response.output_text.delta")

    def count(self):
        return self.client.responses.input_tokens.count(**self.request).input_tokens


class Anthropic:
    api = "anthropic"

    def __init__(self, url, retries=0, *, orphan=False):
        self.client = anthropic.Anthropic(
            base_url=url, api_key=KEY, max_retries=retries, timeout=TIMEOUT
        )
        call = {"type": "tool_use", "id": "c1", "name": "list_orders", "input": {}}
        answer = {"type": "tool_result", "tool_use_id": "c1", "content": result()}
        turns = [
            {"role": "user", "content": QUESTION},
            {"role": "assistant", "content": [call]},
            {"role": "user", "content": [answer]},
        ]
        self.request = {"model": "claude-opus-5-5", "messages": turns[::2] if orphan else turns}

    def ask(self):
        return self.client.messages.create(**self.request, max_tokens=99).content[0].text

    def stream(self):
        with self.client.messages.stream(**self.request, max_tokens=99) as stream:
            yield from stream.text_stream

    def count(self):
        return self.client.messages.count_tokens(**self.request).input_tokens


class Gemini:
    api = "gemini"

    def __init__(self, url, retries=0, *, orphan=False):
        retry = {"attempts": retries + 1, "initial_delay": 0.01, "jitter": 0.01}
        options = {"base_url": url, "timeout": TIMEOUT * 1000, "retry_options": retry}
        self.client = genai.Client(vertexai=False, api_key=KEY, http_options=options)
        answer = {"name": "list_orders", "response": {"orders": orders()}}
        turns = [
            {"role": "user", "parts": [{"text": QUESTION}]},
            {"role": "model", "parts": [{"function_call": {"name": "list_orders", "args": {}}}]},
            {"role": "user", "parts": [{"function_response": answer}]},
        ]
        self.request = {"model": "gemini-3.8-flash", "contents": turns[::2] if orphan else turns}

    def ask(self):
        return self.client.models.generate_content(**self.request).text

    def stream(self):
        yield from (c.text for c in self.client.models.generate_content_stream(**self.request))

    def count(self):
        return self.client.models.count_tokens(**self.request).total_tokens


def chat_body(model="gpt-5.4"):
    call = {"id": "c", "type": "function", "function": {"name": "list_orders", "arguments": "{}"}}
    messages = [
        {"role": "user", "content": QUESTION},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": result(0)},
    ]
    return json.dumps({"model": model, "messages": messages})
