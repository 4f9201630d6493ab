"""The base class of back ends."""

from abc import ABC, abstractmethod


class LLMBackend(ABC):
    """A model, or anything else that can do its two jobs.

    Each turn reaches it as one line of JSON with `role`, `text` and any `calls`. If a method
    raises, the request keeps its Tier 1 result and gets a warning.
    """

    @abstractmethod
    def summarize(self, text: str, max_tokens: int) -> str:
        """A summary of the transcript, in at most `max_tokens` tokens."""

    def deduplicate(self, turns: list[str]) -> list[int]:
        """The positions of the turns to keep. By default all are."""
        return list(range(len(turns)))
