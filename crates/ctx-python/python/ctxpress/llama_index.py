"""For LlamaIndex query engines. It needs `pip install "ctxpress[llama-index]"`."""

from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.core.schema import MetadataMode, NodeWithScore, QueryBundle
from pydantic import Field

from ctxpress import ContextManager

__all__ = ["CompressionPostprocessor"]


class CompressionPostprocessor(BaseNodePostprocessor):
    """Cuts retrieved nodes down to what the query needs. Ids, scores and metadata stay."""

    manager: ContextManager = Field(default_factory=lambda: ContextManager("rag_doc"), exclude=True)
    token_budget: int | None = Field(default=None, strict=True, gt=0)
    """For the texts of all the nodes together."""

    @classmethod
    def class_name(cls) -> str:
        return "CompressionPostprocessor"

    def _postprocess_nodes(
        self, nodes: list[NodeWithScore], query_bundle: QueryBundle | None = None
    ) -> list[NodeWithScore]:
        if query_bundle is None:
            raise ValueError("a query is needed: pass query_str or query_bundle")
        texts = [hit.node.get_content(MetadataMode.NONE) for hit in nodes]
        titles = [hit.metadata.get("title") or hit.metadata.get("document_title") for hit in nodes]
        pruned = self.manager.prune_passages(
            texts,
            query_bundle.query_str,
            self.token_budget,
            titles=[title if isinstance(title, str) else None for title in titles],
            scores=[hit.score for hit in nodes],
        )
        kept = dict(pruned)
        # A node with no text, such as an image, cannot be judged.
        return [
            _with_text(hit, kept[at]) if kept.get(at, text) != text else hit
            for at, (hit, text) in enumerate(zip(nodes, texts, strict=True))
            if at in kept or not text.strip()
        ]


def _with_text(hit: NodeWithScore, text: str) -> NodeWithScore:
    # The document store may hold the same node.
    node = hit.node.model_copy()
    node.set_content(text)
    return hit.model_copy(update={"node": node})
