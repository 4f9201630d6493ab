"""Runs the manual's shell blocks, each page in order and in one folder that has the examples.

A block marked `console` needs what a test does not have: a provider, an agent, an installation.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from samples import ROOT

BLOCK = re.compile(r"^```(sh|toml)\n(.*?)^```", re.MULTILINE | re.DOTALL)
NAMED_FILE = re.compile(r"# (\w+\.toml)\n")
PAGES = [
    page
    for page in [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]
    if "```sh\n" in page.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    for folder in ("examples", "plugins"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "README.md", tmp_path)
    binary = Path(os.environ.get("CTXPRESS_BIN", ROOT / "target/debug/ctxpress")).resolve()
    environment = os.environ | {"PATH": f"{binary.parent}{os.pathsep}{os.environ['PATH']}"}
    for language, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "sh":
            done = subprocess.run(
                ["bash", "-euo", "pipefail", "-c", block],
                cwd=tmp_path,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=60,
                check=False,
            )
            assert done.returncode == 0, f"{block}\n{done.stderr.decode()}"
        elif named := NAMED_FILE.match(block):
            (tmp_path / named[1]).write_text(block, encoding="utf-8")
