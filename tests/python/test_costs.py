import pytest

from ctxpress import CompressionWarning, ContextManager, PriceError
from ctxpress.costs import compare_cache_tradeoff, estimate_token_cost
from samples import chat


def test_a_request_is_priced():
    manager = ContextManager()
    cost = manager.estimate_cost(chat(), provider="openai", model="gpt-4o", output_tokens=200)
    assert cost.input_tokens == manager.estimate_tokens(chat(), model="gpt-4o")
    assert cost.total_cost_usd == pytest.approx((cost.input_tokens * 2.5 + 200 * 10) / 1e6)
    assert cost.to_dict()["model"] == "gpt-4o"
    assert manager.estimate_cost({"model": "gpt-4o", "messages": chat()}, output_tokens=200) == cost


@pytest.mark.parametrize("provider", ["openai", "anthropic", "google", "local"])
def test_each_provider_has_a_default_model(provider):
    cost = ContextManager().estimate_cost(chat(), provider=provider)
    assert cost == estimate_token_cost(cost.input_tokens, provider=provider)
    assert cost.provider == provider
    assert (cost.total_cost_usd == 0) == (provider == "local")


def test_stats_get_prices_when_asked():
    manager = ContextManager(model="gpt-4o", cost_provider="openai", cost_output_tokens=100)
    result = manager.compress(chat(), return_stats=True)
    assert result.stats.estimated_cost_saved_usd == pytest.approx(
        result.stats.tokens_saved * 2.5e-6
    )
    assert result.stats.estimated_output_cost_usd == pytest.approx(0.001)
    assert "est. total" in result.summary()

    stats = ContextManager().preview(chat()).stats
    assert stats.estimated_input_cost_before_usd is None
    assert stats.attach_cost(provider="anthropic", model="claude-haiku-4-5") is stats
    assert stats.estimated_input_cost_before_usd == pytest.approx(stats.tokens_before / 1e6)
    assert (stats.cost_provider, stats.estimated_output_tokens) == ("anthropic", None)


def test_an_unknown_price_is_never_guessed(tmp_path):
    manager = ContextManager(model="house-model", cost_provider="openai")
    with pytest.raises(PriceError, match="house-model"):
        manager.estimate_cost(chat())
    with pytest.warns(CompressionWarning, match="house-model"):
        assert manager.preview(chat()).stats.estimated_cost_saved_usd is None

    prices = tmp_path / "prices.toml"
    prices.write_text("[models.house-model]\ninput = 1000000.0\noutput = 0.0\n")
    priced = ContextManager(model="house-model", cost_provider="openai", prices=prices)
    stats = priced.preview(chat()).stats
    assert stats.estimated_cost_saved_usd == pytest.approx(stats.tokens_saved)


def test_a_small_cut_loses_to_the_cache():
    tradeoff = compare_cache_tradeoff(2000, 1820, cache_hit_rate=0.4)
    assert not tradeoff.compress_is_cheaper
    assert tradeoff.break_even_cache_hit_rate == 0.1
    assert tradeoff.to_dict()["effective_cached_raw_tokens"] == 1280
    with pytest.raises(ValueError, match="cache_hit_rate"):
        compare_cache_tradeoff(2000, 1820, cache_hit_rate=40)


def test_a_provider_that_is_asked_for_outranks_the_model():
    manager = ContextManager(model="gpt-4o", cost_provider="openai")
    stats = manager.compress(chat(), return_stats=True, cost_provider="anthropic").stats
    assert (stats.cost_provider, stats.cost_model) == ("anthropic", "claude-haiku-4-5")
    assert manager.estimate_cost(chat(), provider="google").provider == "google"
    assert manager.estimate_cost(chat(), model="claude-opus-5").provider == "anthropic"
