"""`/dashboard`, in a real browser: Chromium or Chrome on the PATH, or the one in CHROMIUM."""

import os
import shutil
from urllib.error import HTTPError

import pytest
from fake_provider import CACHED_TOKENS, INPUT_TOKENS
from playwright.sync_api import expect, sync_playwright
from sdk_clients import chat_body

CHAT = "/v1/chat/completions"


@pytest.fixture
def page():
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    program = next(filter(None, map(shutil.which, names)), None)
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        # It may look up no host, so it stays on loopback.
        rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=program, args=[rules]).new_page()


def test_the_page_shows_the_bill_and_keeps_up(page, provider, proxy):
    loaded, problems = set(), []
    page.on("request", lambda request: loaded.add(request.url))
    page.on("console", lambda message: problems.append(message.text))
    page.goto(f"{proxy.url}/dashboard")
    expect(page.get_by_text("No request yet")).to_be_visible()

    for _ in range(3):
        proxy.post(CHAT, chat_body())
    provider.faults.append("rate_limit")
    with pytest.raises(HTTPError, match="429"):
        proxy.post(CHAT, chat_body())
    expect(page.locator("#requests")).to_have_text("4", timeout=60_000)

    tokens = int(proxy.metric('tokens_before_total{api="chat"}'))
    expect(page.locator("#before")).to_have_text(f"{tokens // 4 * 3:,}")
    for side in ("without", "with"):
        usd = proxy.metric(f'estimated_bill_usd_total{{api="chat",ctxpress="{side}"}}')
        assert usd > 0
        expect(page.locator(f"#{side}")).to_have_text(f"${usd:.4f}")
    expect(page.locator("#input")).to_have_text(f"{3 * INPUT_TOKENS:,}")
    expect(page.locator("#hit-rate")).to_have_text(f"{CACHED_TOKENS / INPUT_TOKENS:.1%}")
    heights = [
        page.locator(f"path.{side}").bounding_box()["height"] for side in ("without", "with")
    ]
    assert heights[0] > heights[1] > 10

    proxy.post(CHAT, chat_body("<b>in-house</b>"))
    page.reload()
    expect(page.get_by_text("in tokens at the input price")).to_be_visible()
    expect(page.get_by_text("Requests for models without a price: 1.")).to_be_visible()
    assert "shipped" not in page.content()
    assert "in-house" not in page.content()
    assert (loaded, problems) == ({f"{proxy.url}/dashboard"}, [])
