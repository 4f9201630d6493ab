"""The names of the built-in stages and presets."""

from ctxpress import _native
from ctxpress.errors import ConfigError


def _stage_order() -> tuple[str, ...]:
    strongest = _native.Manager({"preset": _native.PRESETS[-1]}, (), None)
    order = strongest.pipeline_stages()
    # The opt-in stages join the other rewrites of wording.
    at = order.index("filler")
    order[at:at] = [name for name, _ in strongest.known_stages() if name not in order]
    return tuple(order)


STAGE_ORDER = _stage_order()
"""Every built-in stage, in an order that suits `stages=`."""
VALID_STAGES = frozenset(STAGE_ORDER)


def known_stages() -> frozenset[str]:
    """The built-in stages. `ContextManager.known_stages` adds a manager's own."""
    return VALID_STAGES


def normalize_compression_level(level: str) -> str:
    """The built-in preset that a name or an alias stands for."""
    name = level.strip().lower()
    name = dict(_native.PRESET_ALIASES).get(name, name)
    if name not in _native.PRESETS:
        raise ConfigError(f"unknown preset {level!r}; expected one of {_native.PRESETS}")
    return name
