"""The half of `ContextManager` that holds settings and turns them into native pipelines."""

from __future__ import annotations

import os

from ctxpress import _checks, _native
from ctxpress.errors import ConfigError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from typing import Any

    from ctxpress._stages import CustomStage
    from ctxpress.llm.base import LLMBackend
    from ctxpress.strategies.base import BaseStrategy

    Path = str | os.PathLike[str]

_LLM_MODES = ("replace_all", "dedupe_only", "summarize_only")
_MOST_PIPELINES = 64


class Setup:
    def __init__(
        self,
        type: str | None = None,
        model: str | None = None,
        llm_backend: LLMBackend | None = None,
        *,
        compression: str | None = None,
        llm_min_input_chars: int = 1500,
        llm_max_summary_tokens: int = 2048,
        llm_mode: str = "replace_all",
        cost_provider: str | None = None,
        cost_output_tokens: int = 0,
        cache: str | None = None,
        add_cache_markers: bool = False,
        defer_tools: bool = False,
        passages_in: Iterable[str] = (),
        best_effort: bool = False,
        frozen_prefix: int | None = None,
        protect: Mapping[str, Iterable[Any]] | None = None,
        config: Path | None = None,
        plugins: Iterable[Path] = (),
        prices: Path | None = None,
    ) -> None:
        self.model = model
        self.llm_backend = llm_backend
        self.llm_min_input_chars = llm_min_input_chars
        self.llm_max_summary_tokens = llm_max_summary_tokens
        self.llm_mode = llm_mode
        self.cost_provider = _checks.text("cost_provider", cost_provider)
        self.cost_output_tokens = _checks.count("cost_output_tokens", cost_output_tokens)
        if cost_provider is not None:
            _native.estimate_token_cost(cost_provider, None, 0, 0)  # Refuses an unknown one now.
        if frozen_prefix is not None:
            frozen_prefix = _checks.count("frozen_prefix", frozen_prefix)
        if protect is not None and not hasattr(protect, "items"):
            raise _checks.wrong_type("protect", "a dict", protect)
        protected = (protect or {}).items()
        self._custom: tuple[CustomStage, ...] = ()
        # Paths are absolute, so that they outlive a change of directory and hold in a worker.
        self._settings: dict[str, Any] = {
            "profile": _checks.text("type", type),
            "preset": _preset(compression),
            "cache": _checks.text("cache", cache),
            "add_cache_markers": _checks.flag("add_cache_markers", add_cache_markers),
            "defer_tools": _checks.flag("defer_tools", defer_tools),
            "passages_in": _checks.names("passages_in", passages_in),
            "best_effort": _checks.flag("best_effort", best_effort),
            "frozen_prefix": frozen_prefix,
            "protect": {key: _checks.items(f"protect[{key!r}]", each) for key, each in protected},
            "config": None if config is None else os.path.abspath(config),
            "plugins": [os.path.abspath(path) for path in _checks.items("plugins", plugins)],
            "prices": None if prices is None else os.path.abspath(prices),
            "enable": [],
            "disable": [],
            "options": {},
        }
        self._pipeline()

    def set_compression(self, compression: str) -> None:
        """Changes the preset for later calls."""
        self._adopt({"preset": _preset(compression)})

    def configure(self, stage: str, **options: bool | float | str | Path) -> None:
        """Sets a stage's options: `enabled`, `aggressiveness`, and those that it declares."""
        _checks.text("stage", stage)
        changes: dict[str, Any] = {}
        if "enabled" in options:
            enabled = _checks.flag("enabled", options.pop("enabled"))
            for key in ("enable", "disable"):
                changes[key] = [name for name in self._settings[key] if name != stage]
            changes["enable" if enabled else "disable"].append(stage)
        for name, value in options.items():
            if isinstance(value, os.PathLike):
                options[name] = os.path.abspath(value)
            elif not isinstance(value, (int, float, str)):
                raise _checks.wrong_type(name, "a bool, a number, a str or a path", value)
        held = self._settings["options"]
        self._adopt({**changes, "options": {**held, stage: {**held.get(stage, {}), **options}}})

    def register_stage(
        self,
        name: str,
        factory: Callable[..., BaseStrategy],
        *,
        before: str = "budget",
        aggressiveness: float = 0.5,
    ) -> None:
        """Adds a stage to this manager. It runs once `stages=` or `configure` names it.

        `factory` is a `BaseStrategy` class, or a function that returns an instance of one.
        The stage runs ahead of `before` whenever both are in the pipeline.
        """
        from ctxpress._stages import CustomStage

        if before not in self.known_stages():
            raise ConfigError(f"before: unknown stage {before!r}")
        options = {name: {"aggressiveness": _checks.number("aggressiveness", aggressiveness)}}
        stage = CustomStage(name, factory, before)
        self._adopt({"options": {**self._settings["options"], **options}}, stage)

    def known_stages(self) -> dict[str, str]:
        """Every stage that can be named, plugins included, with a line on what it does."""
        return dict(self._pipeline().known_stages())

    def pipeline_toml(self) -> str:
        """The resolved pipeline, as a file that `config=` and the command line accept."""
        return self._pipeline().pipeline_toml()

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        super().__setattr__("_pipelines", {})

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_pipelines": {}}

    def _adopt(self, changes: dict[str, Any], *added: CustomStage) -> None:
        """Takes the changes only if the library does."""
        settings, custom = {**self._settings, **changes}, (*self._custom, *added)
        _native.Manager(settings, custom, None)
        self._settings, self._custom = settings, custom

    def _pipeline(
        self,
        compression: str | None = None,
        stages: Iterable[str] | None = None,
        disable: Iterable[str] | None = None,
        model: str | None = None,
        type: str | None = None,
    ) -> _native.Manager:
        """The pipeline for one call's arguments, resolved on first use."""
        key = (
            compression if compression is None else _preset(compression),
            stages if stages is None else _checks.names("stages", stages),
            () if disable is None else _checks.names("disable", disable),
            model if model is None else _checks.text("model", model),
            type if type is None else _checks.text("type", type),
        )
        pipelines: dict[object, _native.Manager] = vars(self)["_pipelines"]
        pipeline = pipelines.get(key)
        if pipeline is None:
            if len(pipelines) >= _MOST_PIPELINES:
                pipelines.clear()
            pipeline = pipelines[key] = self._resolve(*key)
        return pipeline

    def _resolve(
        self,
        preset: str | None,
        stages: tuple[str, ...] | None,
        disable: tuple[str, ...],
        model: str | None,
        profile: str | None,
    ) -> _native.Manager:
        settings = {**self._settings, "model": model or _checks.text("model", self.model)}
        if preset is not None:
            settings["preset"] = preset
        if profile is not None:
            settings["profile"] = profile
        if stages is not None:
            if not stages:
                raise ConfigError("stages must name at least one stage")
            settings.update(stages=stages, enable=[], disable=[])
        settings["disable"] = [*settings["disable"], *disable]
        tier2 = self._tier2()
        pipeline = _native.Manager(settings, self._custom, tier2)
        if self._custom:
            order = listed = pipeline.pipeline_stages()
            for stage in self._custom:
                order = stage.placed_in(order)
            if order != listed:
                return _native.Manager({**settings, "stages": order}, self._custom, tier2)
        return pipeline

    def _tier2(self) -> tuple[LLMBackend, str, int, int] | None:
        if self.llm_mode not in _LLM_MODES:
            raise ConfigError(f"unknown llm_mode {self.llm_mode!r}; expected one of {_LLM_MODES}")
        fewest = _checks.count("llm_min_input_chars", self.llm_min_input_chars)
        most = _checks.count("llm_max_summary_tokens", self.llm_max_summary_tokens, 1)
        backend = self.llm_backend
        if backend is None:
            return None
        if isinstance(backend, type) or not hasattr(backend, "summarize"):
            raise _checks.wrong_type("llm_backend", "an LLMBackend", backend)
        return backend, self.llm_mode, fewest, most


def _preset(name: str | None) -> str | None:
    """Built-in names may be in any case. A pipeline file's own are exact."""
    folded = (_checks.text("compression", name) or "").strip().lower()
    return folded if folded in _BUILT_IN_PRESETS else name


_BUILT_IN_PRESETS = {*_native.PRESETS, *dict(_native.PRESET_ALIASES)}
