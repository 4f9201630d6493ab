"""Finds and removes near-duplicate chunks of text by their shared word n-grams."""

from __future__ import annotations

from ctxpress import _checks, _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, TypeVar

    T = TypeVar("T")


def similarity(text_a: str, text_b: str, *, n: int = 3) -> float:
    """The Jaccard similarity of two texts' word n-grams, from 0 to 1."""
    texts = _checks.names("the texts", (text_a, text_b))
    return _native.similarity(texts, {"n": _checks.count("n", n, 1)})


def deduplicate(
    chunks: Iterable[T],
    *,
    strategy: str = "longest",
    key: Callable[[T], str] | None = None,
    similarity_threshold: float = 0.8,
    containment_threshold: float = 0.65,
    n: int = 3,
    removal: str = "safe",
) -> list[T]:
    """Your own objects that stay, in their order. `key` gives the text of each.

    Under `safe` removal a chunk goes only if another has all its sentences, word for word. Under
    `group`, chunks that reach either threshold pair, and one of each chain of pairs stays. The
    `strategy` prefers the `longest` or the `first`.
    """
    listed = _checks.items("chunks", chunks)
    options = _options(strategy, removal, similarity_threshold, containment_threshold, n)
    return [listed[index] for index in _native.kept_indices(_texts(listed, key), options)]


def inspect_context(
    chunks: Iterable[T],
    *,
    strategy: str = "longest",
    key: Callable[[T], str] | None = None,
    similarity_threshold: float = 0.8,
    containment_threshold: float = 0.65,
    n: int = 3,
    removal: str = "safe",
) -> dict[str, Any]:
    """The redundant pairs, their groups, and what `deduplicate` would remove."""
    options = _options(strategy, removal, similarity_threshold, containment_threshold, n)
    return _native.inspect_context(_texts(_checks.items("chunks", chunks), key), options)


def _texts(chunks: list[Any], key: Callable[[Any], str] | None) -> tuple[str, ...]:
    if key is None:
        return _checks.names("the chunks, without key=,", chunks)
    if not callable(key):
        raise _checks.wrong_type("key", "a function", key)
    return _checks.names("key's results", map(key, chunks))


def _options(
    strategy: str, removal: str, similar: float, contained: float, n: int
) -> dict[str, Any]:
    return {
        "strategy": strategy,
        "removal": removal,
        "similarity_threshold": _checks.number("similarity_threshold", similar),
        "containment_threshold": _checks.number("containment_threshold", contained),
        "n": _checks.count("n", n, 1),
    }
