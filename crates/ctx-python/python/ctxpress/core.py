"""`ContextManager`."""

from __future__ import annotations

from ctxpress import _checks, _native
from ctxpress._setup import Setup
from ctxpress.errors import CompressionWarning, PriceError
from ctxpress.stats import CompressionResult, CompressionStats

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any, Literal, TypeVar, overload

    from ctxpress.costs import CostEstimate

    T = TypeVar("T")

_PRESETS = tuple(_native.PRESETS)


class ContextManager(Setup):
    """Compresses requests. It can be shared between threads, and it pickles.

    `messages` is always a list of messages, a whole request body, or the JSON text of either.

    Args:
        type: `chat`, `rag_doc` (or `rag`), `agent`, or a profile from `config`. By default a
            request with tools is an agent's and any other is a chat.
        model: The model to count and price for. By default it is the one that the body names.
        llm_backend: Turns on Tier 2, which the other `llm_` arguments tune.
        compression: `low`, `medium` (the default), `high`, or a preset from `config`.
        cost_provider: Puts prices on the stats, for a reply of `cost_output_tokens`. Its default
            model is priced if none is named, or one of another provider.
        cache: `auto` (the default), `stable` or `off`.
        add_cache_markers: Marks a Claude request that has no cache markers, so that it is cached.
        defer_tools: Puts large tools behind the provider's tool search.
        passages_in: More places in which to prune passages: `system`, `search_results`.
        best_effort: Makes a budget that cannot be met a warning, with the smallest result.
        frozen_prefix: How many leading messages to leave untouched.
        protect: Lists of `messages` (positions), `roles`, `tools` and `patterns` that must stay.
        config: A pipeline file.
        plugins: Plugin libraries.
        prices: A file of prices that override the built-in ones.
    """

    if TYPE_CHECKING:

        @overload
        def compress(
            self,
            messages: T,
            token_budget: int | None = ...,
            *,
            compression: str | None = ...,
            stages: Iterable[str] | None = ...,
            disable: Iterable[str] | None = ...,
            model: str | None = ...,
            type: str | None = ...,
            return_stats: Literal[False] = ...,
            dry_run: Literal[False] = ...,
            cost_provider: str | None = ...,
            output_tokens: int | None = ...,
        ) -> T: ...

        @overload
        def compress(
            self,
            messages: Any,
            token_budget: int | None = ...,
            *,
            compression: str | None = ...,
            stages: Iterable[str] | None = ...,
            disable: Iterable[str] | None = ...,
            model: str | None = ...,
            type: str | None = ...,
            return_stats: Literal[True],
            dry_run: bool = ...,
            cost_provider: str | None = ...,
            output_tokens: int | None = ...,
        ) -> CompressionResult: ...

        @overload
        def compress(
            self,
            messages: Any,
            token_budget: int | None = ...,
            *,
            compression: str | None = ...,
            stages: Iterable[str] | None = ...,
            disable: Iterable[str] | None = ...,
            model: str | None = ...,
            type: str | None = ...,
            return_stats: bool = ...,
            dry_run: bool = ...,
            cost_provider: str | None = ...,
            output_tokens: int | None = ...,
        ) -> Any: ...

    def compress(
        self,
        messages: Any,
        token_budget: int | None = None,
        *,
        compression: str | None = None,
        stages: Iterable[str] | None = None,
        disable: Iterable[str] | None = None,
        model: str | None = None,
        type: str | None = None,
        return_stats: bool = False,
        dry_run: bool = False,
        cost_provider: str | None = None,
        output_tokens: int | None = None,
    ) -> Any:
        """Returns the messages in the types that came in, and leaves the input as it is.

        `stages` replaces the preset's stages and `disable` leaves some out. `compression`, `model`
        and `type` replace the manager's. With `return_stats` or `dry_run` the result is a
        `CompressionResult`.

        Raises:
            BudgetError: The request cannot be brought within `token_budget`.
            RequestError: A message cannot be read.
        """
        pipeline = self._pipeline(compression, stages, disable, model, type)
        outcome = pipeline.compress(messages, _checks.budget(token_budget), bool(dry_run))
        return self._result(outcome, return_stats, dry_run, cost_provider, output_tokens)

    def compress_text(self, text: str, token_budget: int | None = None, **options: Any) -> Any:
        """`compress` for plain text or Markdown, read as one user message. It returns a `str`."""
        if not isinstance(text, str):
            raise _checks.wrong_type("text", "a str", text)
        result = self.compress([text], token_budget, **options)
        if not isinstance(result, CompressionResult):
            return result[0]
        return CompressionResult(result.messages[0], result.stats)

    def compress_many(
        self,
        conversations: Iterable[Any],
        token_budget: int | None = None,
        *,
        compression: str | None = None,
        stages: Iterable[str] | None = None,
        disable: Iterable[str] | None = None,
        model: str | None = None,
        type: str | None = None,
        return_stats: bool = False,
        dry_run: bool = False,
        cost_provider: str | None = None,
        output_tokens: int | None = None,
        return_exceptions: bool = False,
    ) -> list[Any]:
        """`compress` for each, in order: on all cores, unless Tier 2 or a Python stage is on.

        With `return_exceptions`, a request that fails has its exception in its place.
        """
        requests, budget = (
            _checks.items("conversations", conversations),
            _checks.budget(token_budget),
        )
        pipeline = self._pipeline(compression, stages, disable, model, type)
        outcomes = pipeline.compress_many(requests, budget, bool(dry_run), bool(return_exceptions))
        return [
            outcome
            if isinstance(outcome, Exception)
            else self._result(outcome, return_stats, dry_run, cost_provider, output_tokens)
            for outcome in outcomes
        ]

    async def compress_async(
        self,
        messages: Any,
        token_budget: int | None = None,
        *,
        compression: str | None = None,
        stages: Iterable[str] | None = None,
        disable: Iterable[str] | None = None,
        model: str | None = None,
        type: str | None = None,
        return_stats: bool = False,
        dry_run: bool = False,
        cost_provider: str | None = None,
        output_tokens: int | None = None,
    ) -> Any:
        """`compress`, on a worker thread."""
        from asyncio import to_thread

        pipeline = self._pipeline(compression, stages, disable, model, type)
        budget = _checks.budget(token_budget)
        outcome = await to_thread(pipeline.compress, messages, budget, bool(dry_run))
        return self._result(outcome, return_stats, dry_run, cost_provider, output_tokens)

    def preview(
        self,
        messages: Any,
        token_budget: int | None = None,
        *,
        compression: str | None = None,
        stages: Iterable[str] | None = None,
        disable: Iterable[str] | None = None,
        model: str | None = None,
        type: str | None = None,
    ) -> CompressionResult:
        """The stats of Tier 1, with the messages unchanged. No model is called.

        If the budget cannot be met, `stats.fits_budget` is false and the figures are those for
        `stats.smallest_budget`.
        """
        pipeline = self._pipeline(compression, stages, disable, model, type)
        outcome = pipeline.compress(messages, _checks.budget(token_budget), True)
        result: CompressionResult = self._result(outcome, True, True, None, None)
        return result

    def fits_budget(
        self,
        messages: Any,
        token_budget: int,
        *,
        compression: str | None = None,
        stages: Iterable[str] | None = None,
        disable: Iterable[str] | None = None,
        model: str | None = None,
        type: str | None = None,
    ) -> bool:
        """Whether Tier 1 can bring the messages within the budget."""
        budget = _checks.count("token_budget", token_budget, 1)
        return self._pipeline(compression, stages, disable, model, type).fits_budget(
            messages, budget
        )

    def compare_presets(
        self,
        messages: Any,
        token_budget: int | None = None,
        *,
        presets: Iterable[str] = _PRESETS,
        model: str | None = None,
        type: str | None = None,
    ) -> dict[str, CompressionStats]:
        """The stats of a preview under each preset."""
        return {
            preset: self.preview(
                messages, token_budget, compression=preset, model=model, type=type
            ).stats
            for preset in _checks.names("presets", presets)
        }

    def recommend_preset(
        self,
        messages: Any,
        token_budget: int,
        *,
        presets: Iterable[str] = _PRESETS,
        model: str | None = None,
        type: str | None = None,
    ) -> str:
        """The first preset that fits with no help from the budget stage, or else the nearest."""
        budget = _checks.count("token_budget", token_budget, 1)
        candidates = _checks.names("presets", presets)
        return self._pipeline(model=model, type=type).recommend_preset(messages, budget, candidates)

    def prune_passages(
        self,
        passages: Iterable[str],
        query: str,
        token_budget: int | None = None,
        *,
        compression: str | None = None,
        model: str | None = None,
        titles: Iterable[str | None] | None = None,
        scores: Iterable[float | None] | None = None,
    ) -> list[tuple[int, str]]:
        """The position and remaining text of each retrieved passage that the query needs.

        Give them in the retriever's order. Higher `scores` are better.
        """
        from ctxpress.passages import hits

        retrieved, budget = hits(passages, titles, scores), _checks.budget(token_budget)
        return self._pipeline(compression, model=model).prune_passages(retrieved, query, budget)

    def answer_recall(
        self,
        messages: Any,
        arguments: str | Mapping[str, Any] | None,
        *,
        compression: str | None = None,
        model: str | None = None,
        type: str | None = None,
    ) -> str:
        """The answer to a call of the recall tool, from the original, uncompressed request."""
        from json import dumps

        text = arguments if isinstance(arguments, str) else dumps(dict(arguments or {}))
        return self._pipeline(compression, model=model, type=type).answer_recall(messages, text)

    def estimate_tokens(self, messages: Any, *, model: str | None = None) -> int:
        """The request's tokens, with its system text, tool schemas and images."""
        return self._pipeline(model=model).estimate_tokens(messages)

    def estimate_cost(
        self,
        messages: Any,
        *,
        provider: str | None = None,
        model: str | None = None,
        output_tokens: int = 0,
    ) -> CostEstimate:
        """The list price of the request as it stands. See `cost_provider` for `provider`."""
        from ctxpress.costs import CostEstimate

        reply = _checks.count("output_tokens", output_tokens)
        return CostEstimate(**self._pipeline(model=model).estimate_cost(messages, provider, reply))

    def _result(
        self,
        outcome: tuple[Any, _native.Stats],
        return_stats: bool,
        dry_run: bool,
        cost_provider: str | None,
        output_tokens: int | None,
    ) -> Any:
        result, native = outcome
        if return_stats or dry_run:
            result = CompressionResult(result, CompressionStats(native, bool(dry_run)))
            if provider := cost_provider or self.cost_provider:
                reply = self.cost_output_tokens if output_tokens is None else output_tokens
                try:
                    result.stats.attach_cost(provider=provider, output_tokens=reply)
                except PriceError as error:
                    native.warn(str(error))
        for warning in native.warnings():
            import warnings

            warnings.warn(warning, CompressionWarning, stacklevel=3)
        return result
