"""Real coding agents do a task of twenty steps through `ctxpress run`. Start it with `./run`."""

import itertools
import json
import os
import random
import re
import shutil
import socket
import subprocess
import threading
from pathlib import Path

import pytest
from agents import AGENTS, TASK
from scripted_provider import ScriptedProvider

STEPS = 20
NOUNS = ["ledger", "customer", "retry", "queue", "mailer", "refund", "account", "invoice", "batch"]
VERBS = ["waits for", "passes work to", "is read by", "was split from", "holds a lock on"]
MARKER = re.compile(r"recall ([a-z0-9]{4,12})\b")


def source(number):
    """A file with all that a careless compressor would touch."""
    body = "def job_{0}_{1}(x):\n    # In order to retry,  we basically wait.\n\treturn x + {1}\n\n"
    return "".join(body.format(number, line) for line in range(12)) + f"LIMIT_{number} = 3\n"


def report(number, lines):
    pick = random.Random(number).choice
    return "".join(
        f"The {pick(NOUNS)} {pick(NOUNS)} {pick(VERBS)} the {pick(NOUNS)} of job {number}x{line}.\n"
        for line in range(lines)
    )


def strings(value):
    """Every string in a JSON value."""
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from strings(child)
    elif isinstance(value, str):
        yield value


def history(body):
    """The messages, without the cache markers that clients move along."""
    messages = json.dumps(body.get("messages") or body.get("input") or body["contents"])
    return json.loads(
        messages, object_hook=lambda o: {k: v for k, v in o.items() if k != "cache_control"}
    )


class Model:
    """Reads files and runs reports, recalls a line that was cut from one, and edits a file."""

    def __init__(self, agent, project):
        self.agent, self.project = agent, project
        self.requests = []
        self.reads = {}
        self.lost_line = None
        self.reports = {step: report(step, 500 if step == 1 else 90) for step in range(1, STEPS, 2)}
        (project / "reports.json").write_text(json.dumps(self.reports))
        (project / "report").write_text(
            "#!/usr/bin/env node\n"
            "process.stdout.write(require('./reports.json')[process.argv[2]])\n"
        )
        (project / "report").chmod(0o755)

    def __call__(self, body):
        # Agents also ask for titles and the like, with no tools.
        if not re.search(r'"tools": \[\{', json.dumps(body)):
            return "Nightly jobs"
        step = len(self.requests)
        self.requests.append(body)
        if step == STEPS - 2:
            return self.recall("\n".join(strings(history(body))))
        if step == STEPS - 1:
            return self.agent.shell("sed -i 's/LIMIT_0 = 3/LIMIT_0 = 30/' job_0.py")
        if step >= STEPS:
            return "The limit was too low."
        if step % 2:
            return self.agent.shell(f"./report {step}")
        path = self.project / f"job_{step}.py"
        self.reads[step] = source(step)
        path.write_text(source(step))
        return self.agent.read(str(path))

    def recall(self, seen):
        self.lost_line = next((x for x in self.reports[1].splitlines() if x not in seen), None)
        marker = MARKER.search(seen, seen.index("./report 1"))
        if not (marker and self.lost_line):
            return "Nothing was cut."
        return self.agent.recall({"id": marker[1], "find": self.lost_line.split()[-1]})


def run_agent(name, url, home, project, *options):
    agent = AGENTS[name]
    for path, content in agent.files.items():
        (home / path).parent.mkdir(parents=True, exist_ok=True)
        (home / path).write_text(content)
    clients = Path(os.environ["CTXPRESS_CLIENTS"]) / "node_modules/.bin"
    environment = {
        "HOME": str(home),
        "PATH": f"{clients}:{Path(shutil.which('node')).parent}:/usr/bin:/bin",
        "DO_NOT_TRACK": "1",
        **{variable: value.format(url=url) for variable, value in agent.variables.items()},
    }
    return subprocess.run(
        [os.environ["CTXPRESS_BIN"], "run", *options, "--", name, *agent.arguments],
        cwd=project,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )


def without_gutter(text):
    """Takes off line numbers, whether on each line or on lines of their own."""
    text = re.sub(r"(?m)^\[line \d+\]\n", "", text)
    return re.sub(r"(?m)^ *\d+(: |:$|\t)", "", text)


@pytest.mark.parametrize("name", AGENTS)
def test_an_agent_finishes_its_task(name, tmp_path):
    assert [interface for _, interface in socket.if_nameindex()] == ["lo"], "start it with ./run"
    home, project, log = tmp_path / "home", tmp_path / "project", tmp_path / "log.jsonl"
    home.mkdir()
    project.mkdir()
    model = Model(AGENTS[name], project)
    with ScriptedProvider(model) as provider:
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        options = ["--log", log, "--record", tmp_path / "record"]
        done = run_agent(name, provider.url, home, project, *options)
        provider.shutdown()
    (tmp_path / "stderr").write_text(done.stderr)

    assert done.returncode == 0, done.stderr
    assert len(model.requests) == STEPS + 1, done.stdout + done.stderr[-1000:]
    assert "LIMIT_0 = 30" in (project / "job_0.py").read_text()
    assert TASK in "".join(strings(model.requests[-1]))
    for path, content in AGENTS[name].files.items():
        assert (home / path).read_text().startswith(content)
        assert not path.endswith(".md") or content in json.dumps(model.requests[0])

    summary = done.stderr.splitlines()[-1]
    print(f"\n{name}: {summary}")
    assert re.fullmatch(r"ctxpress: \d+ requests, [1-9]\d* of \d+ tokens saved, .*", summary)

    for step, content in model.reads.items():
        arrived = strings(history(model.requests[step + 1])[-1])
        assert any(content.strip() in without_gutter(text) for text in arrived), step

    histories = [history(body) for body in model.requests]
    entries = sorted(map(json.loads, log.read_text().splitlines()), key=lambda entry: entry["id"])
    counts = [entry["compactions"] for entry in entries if entry["model"] == entries[-1]["model"]]
    for (old, before), (new, after) in itertools.pairwise(zip(histories, counts, strict=True)):
        assert new[: len(old)] == old or after > before

    assert any(model.lost_line in text for text in strings(histories[STEPS - 1][-1]))
