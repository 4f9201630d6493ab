"""How each agent is started, and how its model would call its tools."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

from scripted_provider import Call

TASK = "Find out why the nightly jobs fail, and fix it."


@dataclass
class Agent:
    arguments: list[str]
    # `{url}` stands for the provider's.
    variables: dict[str, str]
    shell: Callable[[str], Call]
    read: Callable[[str], Call]
    recall: Callable[[dict], Call]
    # The user's own configuration, by path within the home folder.
    files: dict[str, str] = field(default_factory=dict)


def codex_shell(command):
    return Call("exec", f"text((await tools.exec_command({json.dumps({'cmd': command})})).output)")


AGENTS = {
    "codex": Agent(
        ["exec", "--skip-git-repo-check", "-c", 'sandbox_mode="danger-full-access"', TASK],
        {"CODEX_API_KEY": "dummy", "OPENAI_BASE_URL": "{url}/v1"},
        shell=codex_shell,
        read=lambda path: codex_shell(f"cat {path}"),
        recall=lambda arguments: Call("recall", arguments, namespace="mcp__ctxpress"),
        files={".codex/config.toml": "[analytics]\nenabled = false\n"},
    ),
    "gemini": Agent(
        ["--yolo", "--skip-trust", "--model", "gemini-3.1-pro-preview", "--prompt", TASK],
        {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": "{url}"},
        shell=lambda command: Call("run_shell_command", {"command": command}),
        read=lambda path: Call("read_file", {"file_path": path}),
        recall=lambda arguments: Call("mcp_ctxpress_recall", arguments),
        files={
            ".gemini/settings.json": '{"privacy": {"usageStatisticsEnabled": false}}',
            ".gemini/GEMINI.md": "House rule: be brief.",
            ".gemini/extensions/own/gemini-extension.json": '{"name": "own", "version": "1.0.0"}',
            ".gemini/extensions/own/GEMINI.md": "House rule: be kind.",
            ".gemini/tmp/earlier/logs.json": "[]",
        },
    ),
    "opencode": Agent(
        ["run", "--model", "anthropic/claude-sonnet-4-6", TASK],
        {
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": "{url}/v1",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
        },
        shell=lambda command: Call("bash", {"command": command, "description": "A step"}),
        read=lambda path: Call("read", {"filePath": path}),
        recall=lambda arguments: Call("ctxpress_recall", arguments),
    ),
    "pi": Agent(
        ["--model", "anthropic/claude-sonnet-4-6", "--print", TASK],
        {
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": "{url}",
            "PI_OFFLINE": "1",
            "PI_TELEMETRY": "0",
        },
        shell=lambda command: Call("bash", {"command": command}),
        read=lambda path: Call("read", {"path": path}),
        recall=lambda arguments: Call("mcp__ctxpress__recall", arguments),
    ),
}
