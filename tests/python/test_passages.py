import pytest
from langchain_core.documents import Document

from ctxpress import ConfigError, ContextManager
from ctxpress.langchain import DocumentCompressor

TEXTS = [
    "The bakery on the square opens at seven.",
    "The ferry to the island leaves from the north pier.",
    "Parking is free on Sundays and on public holidays.",
    "Tickets are sold on board, and cards are accepted.",
    "The museum shows a collection of old maps.",
]
QUERY = "Where does the ferry leave from?"


def kept(**evidence):
    return [at for at, _ in ContextManager("rag_doc").prune_passages(TEXTS, QUERY, **evidence)]


def test_order_titles_and_scores_are_evidence():
    assert kept() == [0, 1]
    assert kept(titles=[None, None, None, "Ferry", None]) == [0, 1, 3]
    assert kept(scores=[0.5, 0.4, 0.1, None, 0.9]) == [0, 1, 4]


def test_each_passage_needs_its_title_or_score():
    with pytest.raises(ConfigError, match="5 passages but 1 scores"):
        kept(scores=[1.0])
    with pytest.raises(TypeError, match="titles"):
        kept(titles=[1, 2, 3, 4, 5])


def test_the_document_compressor_reads_them_from_metadata():
    metadata = [{"score": 0.5}, {"score": "n/a"}, {"score": 0.1}, {"title": "Ferry"}, {"score": 1}]
    documents = [Document(text, metadata=own) for text, own in zip(TEXTS, metadata, strict=True)]
    left = DocumentCompressor().compress_documents(documents, QUERY)
    assert left == [documents[at] for at in (0, 1, 3, 4)]
