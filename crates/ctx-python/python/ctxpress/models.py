"""The conversation as a custom stage sees it."""

from copy import deepcopy
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any


@dataclass
class ContentBlock:
    """One of a turn's several texts. Images and other opaque blocks are not shown to stages."""

    type: str
    content: str
    mime_type: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)


@dataclass
class Turn:
    """One message, or a run of them that the provider treats as one reply.

    `role` is `system`, `user`, `assistant` or `tool`. `metadata` holds its `position` and any
    `tool_calls`. The fields after it are for a stage's own use, and ctxpress does not read them.
    """

    role: str
    content: str | list[ContentBlock]
    timestamp: datetime | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    importance: float = 1.0
    resolved: bool = False
    compressed: bool = False
    original_content: str | list[ContentBlock] | None = None

    def texts(self) -> list[str]:
        """Its texts, whether `content` is a string or a list."""
        if isinstance(self.content, str):
            return [self.content]
        return [block.content for block in self.content if block.type == "text"]


@dataclass
class Conversation:
    """The turns, and what they are for: `chat`, `rag_doc` or `agent`."""

    turns: list[Turn]
    type: str = "chat"
    metadata: dict[str, Any] = field(default_factory=dict)

    def text_turns(self) -> list[Turn]:
        """The turns that have some text."""
        return [turn for turn in self.turns if any(map(str.strip, turn.texts()))]

    def non_system_turns(self) -> list[Turn]:
        """The turns of the user, the model and tools."""
        return [turn for turn in self.turns if turn.role != "system"]


def clone_turn(turn: Turn) -> Turn:
    """A copy that shares nothing with the original."""
    return deepcopy(turn)


def clone_conversation(conversation: Conversation) -> Conversation:
    """A copy that shares nothing with the original."""
    return deepcopy(conversation)
