"""Reads and copies the objects that are not plain dicts, lists or scalars.

No SDK is imported: objects are known by what they offer.
"""

import copy
import dataclasses
import datetime
import enum
import functools
import numbers
import os
import uuid
from collections import UserString
from collections.abc import Callable, Mapping, Sequence
from types import MemberDescriptorType, SimpleNamespace
from typing import Any

_CONTENT_FIELDS = ("content", "parts", "blocks", "text")
_MESSAGE_FIELDS = ("role", "type", *_CONTENT_FIELDS, "name", "tool_calls", "tool_call_id")
# Frameworks keep these on a message without sending them. An artifact can be a whole data frame.
_UNSENT = frozenset({"artifact", "metadata", "response_metadata", "usage", "usage_metadata"})
_TEXTUAL = (datetime.date, datetime.time, datetime.timedelta, uuid.UUID, os.PathLike, UserString)


def describe(value: Any) -> Any:
    """A dict of its fields, a list of its items, a scalar to stand for it, or else `value`."""
    return _reader(value.__class__)(value)


@functools.lru_cache(maxsize=512)
def _reader(kind: type) -> Callable[[Any], Any]:
    if hasattr(kind, "model_copy"):
        return _langchain_fields if hasattr(kind, "lc_id") else _model_fields
    if kind.__name__ in ("NotGiven", "Omit"):
        return lambda _: None
    if dataclasses.is_dataclass(kind):
        names = [field.name for field in dataclasses.fields(kind)]
        if any(base.__module__.startswith("pydantic_ai.") for base in kind.__mro__):
            return functools.partial(_pydantic_ai_fields, [n for n in names if n not in _UNSENT])
        return functools.partial(_attributes, names)
    readers: list[tuple[Any, Callable[[Any], Any]]] = [
        (type, lambda value: value),
        (Mapping, dict),
        ((bytearray, memoryview), bytes),
        (enum.Enum, lambda member: str(member.value)),
        (numbers.Integral, int),
        ((*_TEXTUAL, numbers.Number), str),
        (Sequence, list),
        (SimpleNamespace, lambda value: dict(vars(value))),
    ]
    return next((read for base, read in readers if issubclass(kind, base)), _message_fields)


def _model_fields(model: Any) -> dict[str, Any]:
    fields = {**vars(model), **(model.__pydantic_extra__ or {})}
    return {name: value for name, value in fields.items() if value is not None}


def _langchain_fields(message: Any) -> dict[str, Any]:
    return {name: value for name, value in _model_fields(message).items() if name not in _UNSENT}


def _pydantic_ai_fields(names: Sequence[str], part: Any) -> dict[str, Any]:
    fields = _attributes(names, part)
    # A tool may return any object. The model reads it as Pydantic writes it, which we cannot.
    if hasattr(part, "model_response_str") and not part.files:
        fields["content"] = part.model_response_str(wrap_if_error=False)
    return fields


def _attributes(names: Sequence[str], value: Any) -> dict[str, Any]:
    return {name: getattr(value, name) for name in names if hasattr(value, name)}


def _message_fields(value: Any) -> Any:
    if any(hasattr(value, name) for name in _CONTENT_FIELDS):
        return _attributes(_MESSAGE_FIELDS, value)
    # An unknown object may be a tool call that a result answers.
    if hasattr(value, "function"):
        return _attributes(("id", "type", "function"), value)
    if hasattr(value, "name") and hasattr(value, "arguments"):
        return _attributes(("name", "arguments"), value)
    return value


def with_fields(original: Any, changes: dict[Any, Any]) -> Any:
    """A copy of a mapping or an object, with these fields changed."""
    if hasattr(original, "model_copy"):
        return original.model_copy(update=changes)
    if isinstance(original, dict):
        mapping = copy.copy(original)
        mapping.update(changes)
        return mapping
    if isinstance(original, Mapping):
        # A shallow copy of any other mapping could share its storage with the original.
        kind: Any = type(original)
        return kind({**original, **changes})
    duplicate = copy.copy(original)
    # A shallow copy may share its attributes with the original, or what a property writes to.
    shares = getattr(duplicate, "__dict__", None) is getattr(original, "__dict__", ())
    if shares or not all(_is_stored_plainly(original, name) for name in changes):
        duplicate = copy.deepcopy(original)
    # A frozen dataclass refuses `setattr`.
    assign = object.__setattr__ if dataclasses.is_dataclass(original) else setattr
    for name, value in changes.items():
        try:
            assign(duplicate, name, value)
        except AttributeError as error:
            raise TypeError(f"cannot copy a {type(original).__name__} with a new {name}") from error
    return duplicate


def _is_stored_plainly(value: Any, name: str) -> bool:
    is_slot = isinstance(getattr(type(value), name, None), MemberDescriptorType)
    return is_slot or name in getattr(value, "__dict__", ())


def with_items(original: Any, items: list[Any]) -> Any:
    """A sequence of the same type, of these items."""
    kind = type(original)
    if hasattr(kind, "_make"):
        return kind._make(items)
    if hasattr(original, "maxlen"):
        return kind(items, original.maxlen)
    return kind(items)
