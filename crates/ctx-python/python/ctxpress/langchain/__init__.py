"""For LangChain chains and retrievers. It needs `pip install "ctxpress[langchain]"`."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

from langchain_core.callbacks import Callbacks
from langchain_core.documents import BaseDocumentCompressor, Document
from langchain_core.runnables import Runnable, RunnableLambda
from pydantic import ConfigDict, Field

from ctxpress import ContextManager

__all__ = ["DocumentCompressor", "compress_messages"]


def compress_messages(manager: ContextManager | None = None, **options: Any) -> Runnable[Any, Any]:
    """A step to put ahead of a model. `options` are those of `ContextManager.compress`."""
    compress = (manager or ContextManager()).compress

    def step(prompt: Any) -> Any:
        if isinstance(prompt, str):
            return compress([prompt], **options)[0]
        messages = prompt.to_messages() if hasattr(prompt, "to_messages") else prompt
        return compress(messages, **options)

    return RunnableLambda(step, name="ctxpress")


class DocumentCompressor(BaseDocumentCompressor):
    """Cuts retrieved documents down to what the query needs, and keeps their metadata.

    Their order counts as evidence, and so do `title` and `relevance_score` or `score` in their
    metadata.
    """

    model_config = ConfigDict(arbitrary_types_allowed=True)

    manager: ContextManager = Field(default_factory=lambda: ContextManager("rag_doc"))
    token_budget: int | None = Field(default=None, strict=True, gt=0)
    """For the texts of all the documents together."""

    def compress_documents(
        self, documents: Sequence[Document], query: str, callbacks: Callbacks | None = None
    ) -> Sequence[Document]:
        texts = [document.page_content for document in documents]
        kept = self.manager.prune_passages(
            texts,
            query,
            self.token_budget,
            titles=[_title(document) for document in documents],
            scores=[_score(document) for document in documents],
        )
        return [documents[at].model_copy(update={"page_content": text}) for at, text in kept]


def _title(document: Document) -> str | None:
    title = document.metadata.get("title")
    return title if isinstance(title, str) else None


def _score(document: Document) -> float | None:
    """Metadata is free-form, so what is not a finite number is passed over."""
    score = document.metadata.get("relevance_score", document.metadata.get("score"))
    return float(score) if isinstance(score, Real) and math.isfinite(score) else None
