"""`ctxpress run`, with small programs in place of agents. tests/clients runs the real ones."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from sdk_clients import chat_body

pytestmark = pytest.mark.skipif(os.name != "posix", reason="it needs signals and scripts")

ASK = """
import os, sys, urllib.request
for _ in range(2):
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    urllib.request.urlopen(url, sys.argv[1].encode()).read()
print("asked")
"""
REPORT = """
import json, os, sys
paths = [word.rpartition("=")[2] for word in sys.argv[1:]]
files = {path: open(path).read() for path in paths if os.path.isfile(path)}
print(json.dumps({"args": sys.argv[1:], "env": dict(os.environ), "files": files}))
"""


@pytest.fixture
def run(binary, tmp_path):
    """Runs a Python program, under a client's name, in an empty home and environment."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "tmp").mkdir()

    def run(source, *args, name="program", options=(), start=subprocess.run, **variables):
        program = tmp_path / "bin" / name
        program.write_text(f"#!{sys.executable} -S\n{source}")
        program.chmod(0o755)
        return start(
            [Path(binary).resolve(), "run", *options, "--", program, *args],
            env={"HOME": str(tmp_path), "TMPDIR": str(tmp_path / "tmp"), **variables},
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    yield run
    assert not list((tmp_path / "tmp").iterdir()), "temporary files were left"


def test_the_base_url_in_the_environment_gets_compressed_requests(run, provider):
    done = run(ASK, chat_body(), OPENAI_BASE_URL=f"{provider.url}/v1")
    assert (done.returncode, done.stdout) == (0, "asked\n")
    assert [len(seen.body) < 0.8 * len(chat_body()) for seen in provider.received] == [True, True]
    saved = r"[1-9]\d+ of \d+ tokens saved, about \$0\.\d+ \(\d+\.\d%\) of the input bill"
    assert re.fullmatch(rf"ctxpress: 2 requests, {saved}\n", done.stderr)


def test_a_model_without_a_price_gets_a_percentage_alone(run, provider):
    done = run(ASK, chat_body("in-house"), options=["--upstream", provider.url])
    assert re.search(r"saved, about \d+\.\d% of the input bill\n", done.stderr)


def test_it_says_when_no_request_came_through(run):
    done = run("raise SystemExit(7)")
    assert done.returncode == 7
    assert done.stderr.startswith("ctxpress: no request came through")


def test_a_command_that_is_missing(binary):
    done = subprocess.run([binary, "run", "--", "./no-such-agent"], capture_output=True, text=True)
    assert done.returncode == 127
    assert "cannot run ./no-such-agent" in done.stderr


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGINT, signal.SIGQUIT])
def test_a_signal_is_passed_on(sent, run):
    source = f"""
import signal, time
signal.signal({sent}, lambda *_: signal.raise_signal(signal.SIGKILL))
print("ready", flush=True)
time.sleep(60)
"""
    with run(source, start=subprocess.Popen) as process:
        process.stdout.readline()
        process.send_signal(sent)
        assert process.wait(30) == 128 + signal.SIGKILL


def test_a_typed_interrupt_arrives_once(run):
    source = """
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])
for _ in range(2):
    print("waiting", flush=True)
    print(signal.sigwait([signal.SIGINT, signal.SIGTERM]).name, flush=True)
"""
    keyboard, terminal = pty.openpty()

    def on_terminal(command, **options):
        def adopt_terminal():
            os.close(os.open(os.ttyname(terminal), os.O_RDWR))

        return subprocess.Popen(
            command, start_new_session=True, preexec_fn=adopt_terminal, **options
        )

    with run(source, start=on_terminal) as process:
        process.stdout.readline()
        # While ctxpress is stopped, the command takes the terminal's signal before any copy.
        process.send_signal(signal.SIGSTOP)
        os.write(keyboard, b"\x03")
        assert process.stdout.readline() == "SIGINT\n"
        process.send_signal(signal.SIGCONT)
        process.terminate()
        assert process.stdout.read() == "waiting\nSIGTERM\n"
    os.close(keyboard)
    os.close(terminal)


def test_claude_code_gets_recall_and_keeps_its_deferral(run):
    seen = json.loads(run(REPORT, "-p", "Hello", name="claude").stdout)
    assert seen["args"][1:] == ["--allowedTools=mcp__ctxpress__recall", "-p", "Hello"]
    assert seen["env"]["ENABLE_TOOL_SEARCH"] == "true"
    assert seen["env"]["ANTHROPIC_BASE_URL"].startswith("http://127.0.0.1:")
    assert "OPENAI_BASE_URL" not in seen["env"]
    [config] = seen["files"].values()
    server = json.loads(config)["mcpServers"]["ctxpress"]
    subprocess.run([server["command"], *server["args"]], cwd="/", input=b"", check=True)


def test_the_users_own_choices_stand(run, provider):
    def seen(*options, **variables):
        return json.loads(run(REPORT, name="claude", options=options, **variables).stdout)

    assert seen(ENABLE_TOOL_SEARCH="auto:5")["env"]["ENABLE_TOOL_SEARCH"] == "auto:5"
    assert "ENABLE_TOOL_SEARCH" not in seen(ANTHROPIC_BASE_URL=provider.url)["env"]
    assert seen("--no-recall")["args"] == seen("--shadow")["args"] == []
    proxied = seen(HTTP_PROXY=provider.url, no_proxy="inside.test")["env"]
    assert proxied["NO_PROXY"] == proxied["no_proxy"] == "inside.test,127.0.0.1"


def test_a_base_url_that_cannot_be_known_is_not_overridden(run, tmp_path):
    (tmp_path / ".env").write_text("export OPENAI_BASE_URL = https://gateway.test/v1\r\n")
    with_password = "https://me:secret@gateway.test"
    done = run(REPORT, ANTHROPIC_BASE_URL=with_password)
    environment = json.loads(done.stdout)["env"]
    assert "OPENAI_BASE_URL" not in environment
    assert environment["ANTHROPIC_BASE_URL"] == with_password
    assert done.stderr.count("is left as it is") == 2
    assert "secret" not in done.stderr


def test_codexs_configured_provider_becomes_the_upstream(run, provider, tmp_path):
    (tmp_path / ".codex").mkdir()
    config = f'[model_providers.ours]\nbase_url = "{provider.url}/v1"\n'
    (tmp_path / ".codex/config.toml").write_text(config)
    source = """
import json, sys, urllib.request
settings = dict(word.split("=", 1) for word in sys.argv[1:-1] if word != "-c")
url = json.loads(settings["model_providers.ours.base_url"]) + "/chat/completions"
urllib.request.urlopen(url, sys.argv[-1].encode()).read()
"""
    assert "1 request, " in run(source, chat_body(), name="codex").stderr
    assert len(provider.received[0].body) < len(chat_body())


def test_opencodes_inline_configuration_is_kept(run):
    own = {"model": "a/b", "mcp": {"docs": {"type": "remote"}}}
    seen = json.loads(run(REPORT, name="opencode", OPENCODE_CONFIG_CONTENT=json.dumps(own)).stdout)
    config = json.loads(seen["env"]["OPENCODE_CONFIG_CONTENT"])
    assert config["mcp"].pop("ctxpress")["command"][-1] == "mcp"
    assert config == own


def test_gemini_sees_one_more_extension_and_keeps_what_it_writes(run, tmp_path):
    real = tmp_path / ".gemini"
    (real / "extensions/own").mkdir(parents=True)
    (real / "settings.json").write_text("old")
    (real / "GEMINI.md").write_text("notes")
    source = """
import os, pathlib
view = pathlib.Path(os.environ["GEMINI_CLI_HOME"], ".gemini")
print(sorted(os.listdir(view / "extensions")), (view / "GEMINI.md").read_text())
(view / "next").write_text("new")
(view / "next").replace(view / "settings.json")
(view / "tmp/chats").mkdir(parents=True)
(view / "tmp/chats/1.json").write_text("chat")
"""
    assert run(source, name="gemini").stdout == "['ctxpress', 'own'] notes\n"
    files = {str(f.relative_to(real)): f.read_text() for f in real.rglob("*") if f.is_file()}
    assert files == {"settings.json": "new", "GEMINI.md": "notes", "tmp/chats/1.json": "chat"}
    assert os.listdir(real / "extensions") == ["own"]
