"""Tier 2: a language model removes repeats from old turns and summarises them."""

from ctxpress.llm.adapters import (
    AnthropicBackend,
    ClaudeBackend,
    GeminiBackend,
    OllamaBackend,
    OpenAIBackend,
    OpenAICompatibleBackend,
)
from ctxpress.llm.base import LLMBackend

__all__ = [
    "AnthropicBackend",
    "ClaudeBackend",
    "GeminiBackend",
    "LLMBackend",
    "OllamaBackend",
    "OpenAIBackend",
    "OpenAICompatibleBackend",
]
