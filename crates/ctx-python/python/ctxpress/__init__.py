"""Deterministic context compression for LLM chat, RAG and agent requests."""

from ctxpress._native import VERSION
from ctxpress.core import ContextManager
from ctxpress.dedup import deduplicate, inspect_context, similarity
from ctxpress.errors import (
    BudgetError,
    CompressionWarning,
    ConfigError,
    CtxpressError,
    LLMError,
    PriceError,
    RequestError,
    StageError,
)
from ctxpress.stats import CompressionResult, CompressionStats

# `typing` and `dataclasses` take longer to import than the rest, so a plain call needs neither.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ctxpress.models import ContentBlock, Conversation, Turn
else:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name in ("ContentBlock", "Conversation", "Turn"):
            return getattr(import_module("ctxpress.models"), name)
        if name in ("compression", "costs", "llm", "models", "recall", "strategies"):
            return import_module(f"ctxpress.{name}")
        raise AttributeError(f"module 'ctxpress' has no attribute {name!r}")


__version__ = VERSION
__all__ = [
    "BudgetError",
    "CompressionResult",
    "CompressionStats",
    "CompressionWarning",
    "ConfigError",
    "ContentBlock",
    "ContextManager",
    "Conversation",
    "CtxpressError",
    "LLMError",
    "PriceError",
    "RequestError",
    "StageError",
    "Turn",
    "deduplicate",
    "inspect_context",
    "similarity",
]
