from llama_index.core import SummaryIndex
from llama_index.core.llms import ChatMessage, MockLLM
from llama_index.core.schema import ImageNode, NodeWithScore, TextNode

from ctxpress import ContextManager
from ctxpress.llama_index import CompressionPostprocessor
from samples import PLANTS, TIGHT, WORDY, chat

QUERY = "When to water kale?"


def nodes():
    replies = [message["content"] for message in chat() if message["role"] == "assistant"]
    return [
        TextNode(text=text, id_=plant, metadata={"plant": plant})
        for text, plant in zip(replies, PLANTS, strict=True)
    ]


def test_messages_are_counted_and_come_back_as_messages():
    manager, messages = ContextManager(), [ChatMessage(**message) for message in chat()]
    assert manager.estimate_tokens(messages) == manager.estimate_tokens(chat())
    sent = manager.compress(messages, 300)
    assert [each.content for each in sent] == [m["content"] for m in manager.compress(chat(), 300)]
    assert manager.compress([ChatMessage(WORDY)]) == [ChatMessage(TIGHT)]


def test_nodes_are_cut_to_the_query_and_keep_all_else():
    hits = [NodeWithScore(node=node, score=0.5) for node in [*nodes(), ImageNode(id_="photo")]]
    kept = CompressionPostprocessor(token_budget=120).postprocess_nodes(hits, query_str=QUERY)
    assert kept.pop().id_ == "photo"
    assert all(hit.score == 0.5 and hit.id_ == hit.metadata["plant"] for hit in kept)
    assert any("Water the kale early" in hit.text for hit in kept)
    assert sum(len(hit.text.split()) for hit in kept) <= 120
    assert [hit.text for hit in hits[:-1]] == [node.text for node in nodes()]


def test_a_query_engine_sends_less():
    def prompt(*postprocessors):
        engine = SummaryIndex(nodes()).as_query_engine(
            llm=MockLLM(),
            node_postprocessors=list(postprocessors),
            response_mode="simple_summarize",
        )
        return str(engine.query(QUERY))

    shorter = prompt(CompressionPostprocessor(token_budget=120))
    assert "Water the kale early" in shorter
    assert len(shorter) < len(prompt()) / 2
