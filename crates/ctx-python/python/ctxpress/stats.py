"""What a compression did."""

from __future__ import annotations

from ctxpress import _checks, _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_UNPRICED = dict.fromkeys(
    (
        "cost_model",
        "estimated_input_cost_before_usd",
        "estimated_input_cost_after_usd",
        "estimated_cost_saved_usd",
    )
)
_NO_REPLY = dict.fromkeys(
    (
        "estimated_output_tokens",
        "estimated_output_cost_usd",
        "estimated_total_cost_before_usd",
        "estimated_total_cost_after_usd",
    )
)


class CompressionStats:
    """Figures for one request. Prices are `None` without `cost_provider` or `attach_cost`."""

    context_type: str
    compression_level: str
    model: str | None
    token_budget: int | None
    fits_budget: bool
    smallest_budget: int | None
    dry_run: bool
    turns_before: int
    turns_after: int
    turns_removed: int
    tokens_before: int
    tokens_after: int
    tokens_saved: int
    token_savings_pct: float
    tokens_are_estimates: bool
    stages_run: list[str]
    stages: list[dict[str, Any]]
    token_delta_by_stage: dict[str, int]
    turn_delta_by_stage: dict[str, int]
    elapsed_ms: float
    elapsed_ms_by_stage: dict[str, float]
    tokens_per_second: float
    cache_mode: str
    prefix_messages_kept: int
    prefix_tokens_kept: int
    compactions: int
    cache: dict[str, Any]
    llm_tier_applied: bool
    llm_dedup_turns_before: int
    llm_dedup_turns_after: int
    pinned_fact_count: int
    unread: list[str]
    warnings_emitted: list[str]
    cost_provider: str | None
    cost_model: str | None
    estimated_input_cost_before_usd: float | None
    estimated_input_cost_after_usd: float | None
    estimated_cost_saved_usd: float | None
    estimated_output_tokens: int | None
    estimated_output_cost_usd: float | None
    estimated_total_cost_before_usd: float | None
    estimated_total_cost_after_usd: float | None

    def __init__(self, native: _native.Stats, dry_run: bool) -> None:
        self._native = native
        self.dry_run = dry_run

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> object:
            # Most callers read no figure, so none is converted until one is.
            if name not in CompressionStats.__annotations__:
                raise AttributeError(f"CompressionStats has no attribute {name!r}")
            vars(self).update(self.to_dict())
            return vars(self)[name]

    def attach_cost(
        self, *, provider: str | None = None, model: str | None = None, output_tokens: int = 0
    ) -> CompressionStats:
        """Adds list prices, for `model` or the request's. See `cost_provider` for `provider`."""
        self._native.attach_cost(provider, model, _checks.count("output_tokens", output_tokens))
        self.__dict__ = {"_native": self._native, "dry_run": self.dry_run}
        return self

    def bill(self) -> dict[str, Any]:
        """The input's price after caching, `before` and `after`: in tokens, and with `_usd`."""
        return self._native.bill()

    def summary(self) -> str:
        """A few lines for people."""
        return f"{self._native.summary()}\nelapsed: {self.elapsed_ms:.2f} ms"

    def to_dict(self) -> dict[str, Any]:
        """Every field, ready for `json.dumps`."""
        fields: dict[str, Any] = {**_UNPRICED, **self._native.fields(), "dry_run": self.dry_run}
        if not fields.get("estimated_output_tokens"):
            fields.update(_NO_REPLY)
        fields["token_savings_pct"] = round(fields["token_savings_pct"], 2)
        by_llm = fields["turn_delta_by_stage"].get("llm")
        fields["llm_dedup_turns_after"] = 0 if by_llm is None else fields["turns_after"]
        fields["llm_dedup_turns_before"] = fields["llm_dedup_turns_after"] - (by_llm or 0)
        # Facts stay in their sentences, so none is ever copied into a note.
        fields["pinned_fact_count"] = 0
        return fields

    def __repr__(self) -> str:
        return f"<CompressionStats {self.summary().splitlines()[0]}>"


class CompressionResult:
    """The messages, and the figures."""

    def __init__(self, messages: Any, stats: CompressionStats) -> None:
        self.messages = messages
        self.stats = stats

    def summary(self) -> str:
        """A few lines for people."""
        return self.stats.summary()

    def to_dict(self, *, include_messages: bool = True) -> dict[str, Any]:
        """`stats` as a dict, and `messages` as they are."""
        messages = {"messages": self.messages} if include_messages else {}
        return {"stats": self.stats.to_dict(), **messages}

    def __repr__(self) -> str:
        return f"CompressionResult(messages={self.messages!r}, stats={self.stats!r})"
