import asyncio
import json

import pytest
from langchain.agents import create_agent
from langchain_core.documents import Document
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.prompts import ChatPromptTemplate

from ctxpress import BudgetError, CompressionWarning, ContextManager
from ctxpress.langchain import DocumentCompressor, compress_messages
from ctxpress.langchain.middleware import CompressionMiddleware
from samples import PLANTS, PRETTY, TIGHT, WORDY, agent, chat, say


class Scripted(BaseChatModel):
    replies: list
    seen: list

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **_):
        return self

    def _generate(self, messages, *_args, **_kwargs):
        self.seen.append(messages)
        return ChatResult(generations=[ChatGeneration(message=self.replies.pop(0))])


def parcels() -> str:
    """Lists the parcels that are on their way, with the depot and the status of each."""
    return PRETTY


def test_the_runnable_sits_between_a_prompt_and_a_model():
    model = Scripted(replies=[AIMessage("Good.")], seen=[])
    prompt = ChatPromptTemplate([("system", WORDY), ("human", "{text}")])
    (prompt | compress_messages() | model).invoke({"text": WORDY})
    assert model.seen == [[SystemMessage(WORDY), HumanMessage(TIGHT)]]
    assert compress_messages().batch([WORDY, [("human", WORDY)]]) == [TIGHT, [("human", TIGHT)]]


@pytest.mark.parametrize("asynchronous", [False, True])
def test_the_middleware_compresses_calls_and_not_the_state(asynchronous):
    call = AIMessage("", tool_calls=[{"name": "parcels", "args": {}, "id": "c"}])
    model = Scripted(replies=[call, AIMessage("Thirty.")], seen=[])
    graph = create_agent(model, [parcels], middleware=[CompressionMiddleware()])
    question = {"messages": [say("user", "Which parcels are on their way?")]}
    state = asyncio.run(graph.ainvoke(question)) if asynchronous else graph.invoke(question)
    assert model.seen[1][-1].content == ContextManager().compress(agent())[2]["content"] != PRETTY
    assert state["messages"][2].content == PRETTY


@pytest.mark.parametrize("extra", [{"tools": [parcels]}, {"system_prompt": WORDY * 3}])
def test_the_middlewares_budget_covers_tools_and_system_text(extra):
    model = Scripted(replies=[AIMessage("Hello.")], seen=[])
    settings = {"middleware": [CompressionMiddleware(token_budget=20)]}
    create_agent(model, **settings).invoke({"messages": ["Hi"]})
    with pytest.raises(BudgetError):
        create_agent(model, **settings, **extra).invoke({"messages": ["Hi"]})


def test_documents_are_cut_to_the_query_and_keep_their_metadata():
    replies = [message["content"] for message in chat() if message["role"] == "assistant"]
    documents = [
        Document(text, metadata={"plant": p}) for text, p in zip(replies, PLANTS, strict=True)
    ]
    kept = DocumentCompressor(token_budget=120).compress_documents(documents, "When to water kale?")
    assert all(document.metadata["plant"] in document.page_content for document in kept)
    assert any("Water the kale early" in document.page_content for document in kept)
    assert sum(len(document.page_content.split()) for document in kept) <= 120
    assert [document.page_content for document in documents] == replies
    assert DocumentCompressor().compress_documents([], "When to water kale?") == []


@pytest.fixture
def hook():
    from ctxpress.litellm import CompressionHook

    return CompressionHook()


def test_litellm_sends_the_compressed_request(hook, model_server, monkeypatch):
    import litellm

    monkeypatch.setattr(litellm, "telemetry", False, raising=False)
    monkeypatch.setattr(litellm, "callbacks", [hook])
    messages = agent()
    call = litellm.acompletion(
        model="openai/gpt-4o", messages=messages, api_base=model_server.url, api_key="k"
    )
    assert asyncio.run(call).choices[0].message.content == model_server.answer
    [(_, sent)] = model_server.received
    assert sent["messages"][2] == ContextManager().compress(agent())[2] != agent()[2]
    assert messages == agent()


def test_the_litellm_proxy_hook_touches_only_chat_calls(hook):
    def call(call_type, **data):
        return asyncio.run(hook.async_pre_call_hook(None, None, data, call_type))

    assert call("acompletion", messages=[WORDY], user="ada") == {"messages": [TIGHT], "user": "ada"}
    assert call("aresponses", input=WORDY) == {"input": TIGHT}
    assert call("aembedding", input=WORDY) == {"input": WORDY}
    with pytest.warns(CompressionWarning, match="unknown role"):
        odd = [say("narrator", WORDY)]
        assert call("acompletion", messages=odd) == {"messages": odd}


@pytest.mark.parametrize("name", ["completion", "acompletion"])
def test_litellm_calls_of_any_kind_can_be_wrapped(name, model_server, monkeypatch):
    import litellm

    from ctxpress.litellm import CompressionHook

    class Counting(ContextManager):
        def compress(self, body, **options):
            bodies.append(body)
            return super().compress(body, **options)

    bodies, hook = [], CompressionHook(Counting())
    monkeypatch.setattr(litellm, "telemetry", False, raising=False)
    monkeypatch.setattr(litellm, "callbacks", [hook])
    call = hook.wrap(getattr(litellm, name))
    reply = call("openai/gpt-4o", [say("user", WORDY)], api_base=model_server.url, api_key="k")
    reply = asyncio.run(reply) if name == "acompletion" else reply
    assert reply.choices[0].message.content == model_server.answer
    assert model_server.received[0][1]["messages"] == [say("user", TIGHT)]
    assert len(bodies) == 1


def test_a_routers_call_can_be_wrapped_and_a_schema_class_is_counted(model_server):
    import litellm
    from pydantic import BaseModel, Field

    from ctxpress import BudgetError
    from ctxpress.litellm import CompressionHook

    class Report(BaseModel):
        text: str = Field(description="What the pump did. " * 100)

    target = {"model": "openai/gpt-4o", "api_base": model_server.url, "api_key": "k"}
    router = litellm.Router([{"model_name": "house", "litellm_params": target}])
    call = CompressionHook(token_budget=100).wrap(router.completion)
    call("house", [say("user", WORDY)])
    assert model_server.received[0][1]["messages"] == [say("user", TIGHT)]
    with pytest.raises(BudgetError):
        call("house", [say("user", WORDY)], response_format=Report)


def test_the_litellm_hook_makes_no_pointer_to_a_result_that_may_be_cleared(hook):
    def repeat(**arguments):
        again = json.loads(json.dumps(agent()[1:]).replace("c1", "c2"))
        data = {"messages": [*agent(), *again], **arguments}
        sent = asyncio.run(hook.async_pre_call_hook(None, None, data, "acompletion"))["messages"]
        return sent[2]["content"] == sent[4]["content"]

    assert not repeat()
    assert repeat(context_management={"edits": [{"type": "clear_tool_uses_20250919"}]})
