import asyncio
import json
from types import SimpleNamespace

import pytest

import ctxpress
from ctxpress import BudgetError, ConfigError, ContextManager, RequestError
from ctxpress.compression import STAGE_ORDER, VALID_STAGES, normalize_compression_level
from samples import PRETTY, TIGHT, WORDY, agent, chat, say


@pytest.mark.parametrize("preset", ["low", "medium", "high"])
@pytest.mark.parametrize("request_", [chat(), agent(), {"model": "gpt-5.4", "messages": chat(30)}])
def test_gives_what_the_command_gives(command, preset, request_):
    text = json.dumps(request_, indent=1).encode()
    expected = command("compress", "--preset", preset, stdin=text).rstrip()
    assert expected != text
    manager = ContextManager(compression=preset)
    assert manager.compress(text) == expected
    assert manager.compress(text.decode()) == expected.decode()
    assert manager.compress(request_) == json.loads(expected)


def test_stats_describe_the_result():
    manager = ContextManager(type="chat")
    result = manager.compress(chat(), token_budget=200, return_stats=True)
    stats = result.stats
    assert stats.tokens_before == manager.estimate_tokens(chat())
    assert stats.tokens_after == manager.estimate_tokens(result.messages) <= 200
    assert stats.tokens_saved == stats.tokens_before - stats.tokens_after
    assert stats.token_savings_pct == round(100 * stats.tokens_saved / stats.tokens_before, 2)
    assert (stats.turns_before, stats.turns_after) == (len(chat()), len(result.messages))
    assert "budget" in stats.stages_run
    assert set(stats.elapsed_ms_by_stage) == set(stats.stages_run)
    assert f"{stats.tokens_before} -> {stats.tokens_after} tokens" in result.summary()
    exported = json.loads(json.dumps(result.to_dict()))
    assert exported["messages"] == result.messages
    assert set(exported["stats"]) == set(type(stats).__annotations__)


def test_previews_change_nothing():
    manager = ContextManager()
    for result in manager.preview(chat(), 300), manager.compress(chat(), 300, dry_run=True):
        assert result.messages == chat()
        assert result.stats.dry_run
        assert result.stats.tokens_after <= 300 < result.stats.tokens_before


def test_presets_are_compared_and_recommended():
    manager = ContextManager(cache="off")
    rows = manager.compare_presets(chat())
    assert list(rows) == ["low", "medium", "high"]
    low, high = rows["low"].tokens_after, rows["high"].tokens_after
    assert high < low
    assert manager.recommend_preset(chat(), low) == "low"
    assert manager.recommend_preset(chat(), high, presets=["low", "high"]) == "high"
    manager.set_compression("Light")
    assert manager.preview(chat()).stats.tokens_after == low
    assert manager.preview(chat(), compression="max").stats.tokens_after == high


def test_a_budget_is_met_or_names_the_smallest_size():
    manager = ContextManager()
    with pytest.raises(BudgetError, match=r"^the request does not fit") as caught:
        manager.compress(chat(), token_budget=5)
    assert caught.value.budget == 5
    assert not manager.fits_budget(chat(), 5)
    assert manager.fits_budget(chat(), caught.value.smallest)
    assert manager.compress([WORDY], token_budget=10**30) == [TIGHT]


@pytest.mark.parametrize("opt_out", [{"disable": ["budget"]}, {"stages": ["filler"]}])
def test_without_the_budget_stage_a_missed_budget_is_still_an_error(opt_out):
    manager = ContextManager()
    with pytest.raises(BudgetError, match="no `budget` stage"):
        manager.compress(chat(), 50, **opt_out)
    assert not manager.fits_budget(chat(), 50, **opt_out)


def test_stages_are_chosen_and_configured():
    manager = ContextManager(compression="high", cache="off")
    assert manager.preview(agent(), stages=["json"]).stats.stages_run == ["json"]
    assert "json" not in manager.preview(agent(), disable=["json"]).stats.stages_run
    manager.configure("json", enabled=False)
    manager.configure("contractions", enabled=True)
    ran = manager.preview(agent()).stats.stages_run
    assert "contractions" in ran
    assert "json" not in ran
    assert manager.preview(agent(), stages=["json"]).stats.stages_run == ["json"]
    before = manager.preview(chat()).stats.tokens_after
    manager.configure("recency", aggressiveness=0)
    assert manager.preview(chat()).stats.tokens_after > before


def test_a_refused_change_leaves_the_manager_as_it_was():
    manager = ContextManager()
    pipeline = manager.pipeline_toml()
    with pytest.raises(ConfigError, match="did you mean `aggressiveness`"):
        manager.configure("recency", enabled=False, agressiveness=0.2)
    with pytest.raises(ConfigError, match="from 0 to 1"):
        manager.configure("recency", aggressiveness=-1)
    with pytest.raises(ConfigError):
        manager.set_compression("strongest")
    assert manager.pipeline_toml() == pipeline


def test_attributes_can_be_assigned():
    manager = ContextManager(model="gpt-4o")
    assert manager.preview([WORDY]).stats.cache_mode == "off"
    manager.model = "claude-haiku-4-5"
    stats = manager.preview([WORDY]).stats
    assert (stats.cache_mode, stats.tokens_are_estimates) == ("stable", True)


def test_batches_and_async_calls_match_single_ones():
    manager = ContextManager()
    requests = [chat(size % 7) for size in range(300)] + [agent()]
    expected = [manager.compress(request, 2000) for request in requests]
    assert manager.compress_many(requests, 2000) == expected
    assert manager.compress_many(requests[:3], return_stats=True)[2].messages == expected[2]
    assert asyncio.run(manager.compress_async(agent(), token_budget=2000)) == expected[-1]
    with pytest.raises(RequestError, match="unknown role"):
        manager.compress_many([*requests, [say("narrator", "Meanwhile")]])


@pytest.mark.parametrize(
    "pin",
    [
        {"protect": {"messages": [2]}},
        {"protect": {"roles": ("tool",)}},
        {"protect": {"tools": {"parcels"}}},
        {"protect": {"patterns": [r"(?s)\[.*\]"]}},
        {"frozen_prefix": 3},
    ],
)
def test_protected_text_stays(pin):
    assert ContextManager().compress(agent())[2]["content"] != PRETTY
    assert ContextManager(**pin).compress(agent())[2]["content"] == PRETTY


@pytest.mark.parametrize("mode", ["stable", "off"])
def test_the_cache_mode_is_chosen(mode):
    for request in chat(), agent():
        assert ContextManager(cache=mode).preview(request).stats.cache_mode == mode


def test_a_pipeline_file_outlives_a_change_of_directory(tmp_path, monkeypatch):
    (tmp_path / "mine.toml").write_text('extends = "low"\nstages = ["json", "logs"]\n')
    monkeypatch.chdir(tmp_path)
    manager = ContextManager(config="mine.toml")
    monkeypatch.chdir(tmp_path.parent)
    assert manager.preview(agent(), disable=["logs"]).stats.stages_run == ["json"]


def test_stage_names_are_listed():
    assert set(STAGE_ORDER) == VALID_STAGES == set(ContextManager().known_stages())
    assert ContextManager().compress([WORDY], stages=STAGE_ORDER) == [TIGHT]
    assert normalize_compression_level(" MAX ") == "high"


@pytest.mark.parametrize(
    "arguments",
    [
        {"token_budget": True},
        {"token_budget": 2.5},
        {"token_budget": "100"},
        {"stages": "filler"},
        {"disable": [3]},
        {"compression": 1},
        {"messages": None},
        {"messages": "plain text"},
        {"messages": iter([WORDY])},
    ],
)
def test_an_argument_of_the_wrong_type_is_named(arguments):
    with pytest.raises(TypeError, match=next(iter(arguments))):
        ContextManager().compress(**{"messages": [WORDY], **arguments})


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: ContextManager().compress([WORDY], 0), "token_budget must be at least 1"),
        (lambda: ContextManager().compress([WORDY], stages=["filer"]), "did you mean `filler`"),
        (lambda: ContextManager().compress([WORDY], stages=[]), "at least one"),
        (lambda: ContextManager("essay"), "essay"),
        (lambda: ContextManager(cache="on"), "cache: unknown variant"),
        (lambda: ContextManager(llm_mode="all"), "llm_mode"),
        (lambda: ContextManager(cost_provider="acme"), "unknown provider"),
        (lambda: ContextManager(protect={"role": ["user"]}), "unknown field `role`"),
        (lambda: ContextManager(config="absent.toml"), "absent.toml"),
        (lambda: ContextManager(plugins=["absent.so"]), "absent.so"),
    ],
)
def test_a_wrong_value_is_a_config_error(mistake, message):
    with pytest.raises(ConfigError, match=message) as caught:
        mistake()
    assert isinstance(caught.value, ValueError)
    assert isinstance(caught.value, ctxpress.CtxpressError)


def test_a_preview_reports_a_missed_budget():
    manager = ContextManager()
    with pytest.raises(BudgetError) as caught:
        manager.compress(chat(), 5)
    stats = manager.preview(chat(), 5).stats
    assert (stats.fits_budget, stats.token_budget) == (False, 5)
    assert 5 < stats.tokens_after <= stats.smallest_budget == caught.value.smallest
    assert "does not fit" in stats.summary()
    assert not any(each.fits_budget for each in manager.compare_presets(chat(), 5).values())
    assert manager.preview(chat(), 5000).stats.fits_budget


def test_a_batch_can_hold_its_errors_in_place():
    batch = [[WORDY], chat(), [say("narrator", "Hi")], 7, [WORDY]]
    done = ContextManager().compress_many(batch, 20, return_exceptions=True)
    assert done[0] == done[4] == [TIGHT]
    assert [type(error) for error in done[1:4]] == [BudgetError, RequestError, TypeError]


def test_the_model_and_the_type_can_be_given_for_one_call():
    manager = ContextManager("chat", "gpt-4o")
    stats = manager.compress([WORDY], model="claude-opus-5", type="rag", return_stats=True).stats
    assert (stats.model, stats.context_type) == ("claude-opus-5", "rag_doc")
    assert manager.compare_presets([WORDY], type="agent")["low"].context_type == "agent"
    stats = manager.preview([WORDY]).stats
    assert (stats.model, stats.context_type) == ("gpt-4o", "chat")
    assert "elapsed: " in stats.summary()


def test_plain_text_comes_back_as_text():
    manager = ContextManager()
    assert manager.compress_text(WORDY) == TIGHT
    assert manager.compress_text(WORDY, return_stats=True).messages == TIGHT
    with pytest.raises(TypeError, match="compress_text"):
        manager.compress(WORDY)


def test_cache_markers_are_added_and_lower_the_bill():
    body = {"model": "claude-opus-5", "system": WORDY, "messages": chat(20)[1:]}
    plain = ContextManager().compress(body, return_stats=True)
    marked = ContextManager(add_cache_markers=True).compress(body, return_stats=True)
    assert "cache_control" in marked.messages["messages"][-1]["content"][-1]
    assert marked.stats.bill()["after"] < plain.stats.bill()["after"] / 2


def test_a_best_effort_warns_of_a_missed_budget():
    manager = ContextManager(best_effort=True)
    with pytest.warns(ctxpress.CompressionWarning, match="budget"):
        result = manager.compress([WORDY], 5, return_stats=True)
    assert (result.messages, result.stats.fits_budget) == ([TIGHT], False)
    assert not manager.fits_budget([WORDY], 5)


@pytest.mark.parametrize("order", [("tools", "messages"), ("messages", "tools")])
def test_tools_are_deferred_and_the_messages_that_stay_keep_their_types(order):
    tools = [{"name": f"t{n}", "description": WORDY * 30, "input_schema": {}} for n in range(10)]
    parts = {"tools": tools, "messages": [SimpleNamespace(**each) for each in chat(30)[1:]]}
    body = {"model": "claude-opus-5", **{key: parts[key] for key in order}}
    sent = ContextManager(defer_tools=True).compress(body, 1800)
    assert sent["tools"][1]["defer_loading"]
    assert len(sent["messages"]) < len(body["messages"])
    assert all(isinstance(message, SimpleNamespace) for message in sent["messages"])


def test_passages_in_the_system_prompt_are_pruned_on_request():
    replies = [message["content"] for message in chat() if message["role"] == "assistant"]
    passages = "\n\n".join(f"<document>\n{text}\n</document>" for text in replies)
    body = {"system": f"Use these.\n\n{passages}", "messages": ["When do I water kale?"]}
    assert ContextManager("rag", compression="high").compress(body) == body
    sent = ContextManager("rag", compression="high", passages_in=["system"]).compress(body)
    assert "Water the kale" in sent["system"]
    assert len(sent["system"]) < len(body["system"])
