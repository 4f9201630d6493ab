"""List prices, and whether compressing beats a cache hit."""

from dataclasses import asdict, dataclass
from typing import Any

from ctxpress import _checks, _native


class _Figures:
    def to_dict(self: Any) -> dict[str, Any]:
        """Every field, ready for `json.dumps`."""
        return asdict(self)


@dataclass(frozen=True)
class CostEstimate(_Figures):
    """What one request costs in US dollars, with nothing cached."""

    provider: str
    model: str
    input_tokens: int
    output_tokens: int
    input_cost_usd: float
    output_cost_usd: float
    total_cost_usd: float
    input_usd_per_1m: float
    output_usd_per_1m: float
    cached_usd_per_1m: float
    cache_write_usd_per_1m: float


@dataclass(frozen=True)
class CacheTradeoff(_Figures):
    """Two bills side by side, in tokens at the full input price."""

    tokens_raw: int
    tokens_compressed: int
    cache_hit_rate: float
    cache_read_multiplier: float
    effective_cached_raw_tokens: float
    effective_compressed_uncached_tokens: float
    compress_is_cheaper: bool
    break_even_cache_hit_rate: float | None


def estimate_token_cost(
    input_tokens: int,
    *,
    provider: str | None = None,
    model: str | None = None,
    output_tokens: int = 0,
) -> CostEstimate:
    """The price of this many tokens, for `model` or else the provider's default."""
    sent = _checks.count("input_tokens", input_tokens)
    reply = _checks.count("output_tokens", output_tokens)
    return CostEstimate(**_native.estimate_token_cost(provider, model, sent, reply))


def compare_cache_tradeoff(
    tokens_raw: int,
    tokens_compressed: int,
    *,
    cache_hit_rate: float,
    cache_read_multiplier: float = 0.1,
) -> CacheTradeoff:
    """Weighs the original, partly read from the cache, against a smaller prompt that misses it."""
    figures = _native.compare_cache_tradeoff(
        _checks.count("tokens_raw", tokens_raw),
        _checks.count("tokens_compressed", tokens_compressed),
        _checks.number("cache_hit_rate", cache_hit_rate),
        _checks.number("cache_read_multiplier", cache_read_multiplier),
    )
    return CacheTradeoff(**figures)
