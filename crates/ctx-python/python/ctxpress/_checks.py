"""Checks of argument types. Names and ranges are the library's to check."""

from __future__ import annotations

import operator
import sys

from ctxpress.errors import ConfigError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, TypeVar

    T = TypeVar("T")

# No request comes near it, and the library's arithmetic on it cannot overflow.
_LARGEST = sys.maxsize >> 10


def wrong_type(name: str, expected: str, value: object) -> TypeError:
    return TypeError(f"{name} must be {expected}, not {type(value).__name__}")


def count(name: str, value: Any, least: int = 0) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise wrong_type(name, "an int", value)
    number = operator.index(value)
    if number < least:
        raise ConfigError(f"{name} must be at least {least}, not {number}")
    return min(number, _LARGEST)


def budget(value: int | None) -> int | None:
    return None if value is None else count("token_budget", value, 1)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise wrong_type(name, "a bool", value)
    return value


def number(name: str, value: Any) -> float:
    if isinstance(value, bool) or not hasattr(value, "__float__"):
        raise wrong_type(name, "a number", value)
    result = float(value)
    if not abs(result) < float("inf"):
        raise ConfigError(f"{name} must be finite, not {result}")
    return result


def text(name: str, value: str | None) -> str | None:
    if value is not None and not isinstance(value, str):
        raise wrong_type(name, "a str", value)
    return value


def items(name: str, values: Iterable[T]) -> list[T]:
    """Refuses a lone string or dict, which would be taken apart into characters or keys."""
    if isinstance(values, (str, bytes, dict)) or not hasattr(values, "__iter__"):
        raise wrong_type(name, "a list", values)
    return list(values)


def names(name: str, values: Iterable[str]) -> tuple[str, ...]:
    listed = tuple(items(name, values))
    for value in listed:
        if not isinstance(value, str):
            raise wrong_type(f"each of {name}", "a str", value)
    return listed
