"""Runs a `BaseStrategy`, and reads the conversation that it returns as edits and drops."""

from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from inspect import Parameter, signature
from typing import Any

from ctxpress import _checks
from ctxpress.errors import ConfigError
from ctxpress.models import ContentBlock, Conversation, Turn
from ctxpress.strategies.base import BaseStrategy

Shown = dict[str, Any]
"""A turn as the library shows it: `role`, `texts` and `calls`."""

_NOT_ALLOWED = "a stage may shorten and drop turns, but not add, reorder or re-attribute them"


class CustomStage:
    def __init__(self, name: str, factory: Callable[..., BaseStrategy], before: str) -> None:
        if not _checks.text("name", name):
            raise ConfigError("a stage needs a name")
        if not callable(factory):
            raise _checks.wrong_type("factory", "a BaseStrategy class or a function", factory)
        self.name, self.factory, self.before = name, factory, before
        self.phase = getattr(factory, "phase", "rewrite")
        if self.phase not in ("rewrite", "history"):
            raise ConfigError(f"phase must be 'rewrite' or 'history', not {self.phase!r}")

    def placed_in(self, order: list[str]) -> list[str]:
        """The order with this stage ahead of the one that it must precede."""
        if self.before not in order or self.name not in order[order.index(self.before) :]:
            return order
        placed = [name for name in order if name != self.name]
        placed.insert(placed.index(self.before), self.name)
        return placed

    def __call__(self, view: dict[str, Any]) -> tuple[list[tuple[int, int, str]], list[int]]:
        shown: list[Shown] = view["turns"]
        given = Conversation([_turn(*each) for each in enumerate(shown)], view["kind"])
        returned: object = self._strategy(view).process(given)
        if returned is None:
            returned = given  # It worked in place.
        if not isinstance(returned, Conversation):
            raise _checks.wrong_type("what process() returns", "a Conversation", returned)
        positions = _positions(shown, returned.turns)
        edits = [
            (position, part, text)
            for position, turn in zip(positions, returned.turns, strict=True)
            for part, text in _changed_texts(shown[position]["texts"], turn)
        ]
        return edits, sorted(set(range(len(shown))).difference(positions))

    def _strategy(self, view: dict[str, Any]) -> BaseStrategy:
        """Passes the factory those of the usual arguments that it takes."""
        offered = {
            "aggressiveness": view["aggressiveness"],
            "conv_type": view["kind"],
            "role_aware": True,
        }
        taken = signature(self.factory).parameters
        if all(parameter.kind != Parameter.VAR_KEYWORD for parameter in taken.values()):
            offered = {name: value for name, value in offered.items() if name in taken}
        return self.factory(**offered)


def _turn(position: int, shown: Shown) -> Turn:
    texts, calls = shown["texts"], shown["calls"]
    content = [ContentBlock("text", text) for text in texts] if texts[1:] else "".join(texts)
    metadata = {"position": position, **({"tool_calls": calls} if calls else {})}
    return Turn(shown["role"], content, metadata=metadata)


def _changed_texts(old: list[str], turn: Turn) -> Iterator[tuple[int, str]]:
    new = turn.texts()
    if len(new) != len(old) and (old or any(new)):
        raise ValueError(f"a turn came with {len(old)} text(s) and was returned with {len(new)}")
    pairs = enumerate(zip(old, new, strict=False))
    return ((part, after) for part, (before, after) in pairs if after != before)


def _positions(shown: list[Shown], turns: list[Turn]) -> list[int]:
    """Where each returned turn stood. One that was built anew is placed by its role and text."""
    positions: list[int] = []
    unplaced: list[Turn] = []
    start = 0
    for turn in turns:
        position = turn.metadata.get("position")
        if position is None:
            unplaced.append(turn)
            continue
        if position not in range(start, len(shown)) or shown[position]["role"] != turn.role:
            raise ValueError(_NOT_ALLOWED)
        positions += [*_matched(shown, range(start, position), unplaced), position]
        start, unplaced = position + 1, []
    return positions + _matched(shown, range(start, len(shown)), unplaced)


def _matched(shown: list[Shown], free: range, turns: list[Turn]) -> list[int]:
    """Positions in `free` for turns that carry none: the likeliest that leave room for the rest."""
    # The latest position that each could take, given the roles of those after it.
    latest = []
    candidates = reversed(free)
    for turn in reversed(turns):
        position = next((at for at in candidates if shown[at]["role"] == turn.role), None)
        if position is None:
            raise ValueError(_NOT_ALLOWED)
        latest.append(position)
    positions = [free.start - 1]
    for turn, limit in zip(turns, reversed(latest), strict=True):
        options = [
            at for at in range(positions[-1] + 1, limit + 1) if shown[at]["role"] == turn.role
        ]
        positions.append(_likeliest(shown, options, " ".join(turn.texts())))
    return positions[1:]


def _likeliest(shown: list[Shown], options: list[int], text: str) -> int:
    if len(options) == 1:
        return options[0]
    texts = ((at, " ".join(shown[at]["texts"])) for at in options)
    if (same := next((at for at, old in texts if old == text), None)) is not None:
        return same
    matcher = SequenceMatcher(b=text.split())

    def likeness(at: int) -> float:
        matcher.set_seq1(" ".join(shown[at]["texts"]).split())
        return matcher.quick_ratio()

    return max(options, key=likeness)
