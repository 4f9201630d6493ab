"""The base class of custom stages."""

from abc import ABC, abstractmethod
from typing import ClassVar, Literal

from ctxpress.models import Conversation, Turn


class BaseStrategy(ABC):
    """A stage for `ContextManager.register_stage`. One is made for each run."""

    phase: ClassVar[Literal["rewrite", "history"]] = "rewrite"
    """`rewrite` runs once on every request. For the cache to hold, its edit to a turn must not
    depend on later turns. A stage that thins turns as they age says `history`: in cache-stable
    mode it then runs now and then, and its edits go out once they repay rewriting the cache."""

    def __init__(self, aggressiveness: float = 0.5, **context: object) -> None:
        self.aggressiveness = aggressiveness

    @abstractmethod
    def process(self, conversation: Conversation) -> Conversation:
        """Returns the conversation with texts shortened or turns left out, and none added."""

    def _is_protected(self, turn: Turn) -> bool:
        return turn.role == "system"
