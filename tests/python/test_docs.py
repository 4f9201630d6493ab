"""Runs the manual's Python blocks, each page in order and in one namespace."""

import re

import pytest

from samples import ROOT

BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]
    if BLOCK.search(page.read_text(encoding="utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, model_server, monkeypatch, tmp_path):
    import litellm

    monkeypatch.setattr(litellm, "callbacks", [])
    for provider in ("OPENAI", "ANTHROPIC"):
        monkeypatch.setenv(f"{provider}_BASE_URL", model_server.url)
        monkeypatch.setenv(f"{provider}_API_KEY", "made-up-key")
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for block in BLOCK.findall(page.read_text(encoding="utf-8")):
        exec(compile(block, page.name, "exec"), namespace)
