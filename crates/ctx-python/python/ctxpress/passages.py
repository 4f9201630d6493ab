"""Checks the arguments of `ContextManager.prune_passages`."""

from __future__ import annotations

from ctxpress import _checks
from ctxpress.errors import ConfigError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import TypeVar

    T = TypeVar("T")


def hits(
    passages: Iterable[str],
    titles: Iterable[str | None] | None,
    scores: Iterable[float | None] | None,
) -> list[tuple[str, str | None, float | None]]:
    """Each passage with its title and its score."""
    texts = _checks.names("passages", passages)
    return [
        (
            text,
            _checks.text("each of titles", title),
            None if score is None else _checks.number("each of scores", score),
        )
        for text, title, score in zip(
            texts,
            _one_each("titles", titles, len(texts)),
            _one_each("scores", scores, len(texts)),
            strict=True,
        )
    ]


def _one_each(name: str, values: Iterable[T | None] | None, count: int) -> list[T | None]:
    if values is None:
        return [None] * count
    listed = _checks.items(name, values)
    if len(listed) != count:
        raise ConfigError(f"there are {count} passages but {len(listed)} {name}")
    return listed
