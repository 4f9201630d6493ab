"""Prints what the Python package adds: its start-up, and each call's cost over the library's.

    python crates/ctx-python/bench.py [requests.jsonl ...]

Run it on a release wheel. The library's side is its own clock from JSON to JSON, which is all
that a Rust caller waits for. Python's side is a whole `compress` call, from dicts to dicts.
"""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from ctxpress import ContextManager

FIRST_CALL = """
import time
start = time.perf_counter()
import ctxpress
ctxpress.ContextManager().compress([{"role": "user", "content": "We cache in order to save time."}])
print(time.perf_counter() - start)
"""
ROUNDS = 15


def start_up_ms() -> float:
    runs = (subprocess.check_output([sys.executable, "-c", FIRST_CALL]) for _ in range(ROUNDS))
    return 1e3 * statistics.median(map(float, runs))


def chat(exchanges: int) -> list[dict[str, Any]]:
    messages = []
    for n in range(exchanges):
        advice = (
            f"Loosen the soil of bed {n} well before the seeds go in. Water it early in the day in "
            f"order to limit mildew. About {n + 3} cm of straw keeps the weeds down. Look under "
            "the leaves now and then for pests, and pick off any that you find."
        )
        question = {"role": "user", "content": f"How should I look after bed {n}?"}
        messages += [question, {"role": "assistant", "content": advice}]
    return [*messages, {"role": "user", "content": "Which bed needs the most straw?"}]


def agent(steps: int) -> list[dict[str, Any]]:
    messages: list[dict[str, Any]] = [{"role": "user", "content": "Find the late parcels."}]
    for step in range(steps):
        rows = [{"id": step * 100 + n, "depot": "Ghent", "days": n % 9} for n in range(40)]
        function = {"name": "list_parcels", "arguments": json.dumps({"page": step})}
        messages += [
            {"role": "assistant", "tool_calls": [{"id": f"c{step}", "function": function}]},
            {"role": "tool", "tool_call_id": f"c{step}", "content": json.dumps(rows, indent=2)},
        ]
    return messages


def call_ms(requests: list[Any]) -> tuple[float, float]:
    """The library's time and Python's for one request, each the best of several rounds."""
    compress = ContextManager().compress
    library = python = 0.0
    for request in requests:
        rounds = []
        for _ in range(ROUNDS):
            start = time.perf_counter()
            result = compress(request, return_stats=True)
            whole = 1e3 * (time.perf_counter() - start)
            rounds.append((result.stats.elapsed_ms, whole))
            del result
        library += min(inside for inside, _ in rounds)
        python += min(whole for _, whole in rounds)
    return library / len(requests), python / len(requests)


def main() -> None:
    print(f"import and first call: {start_up_ms():.1f} ms\n")
    workloads = {
        "chat, 3 messages": [chat(1)],
        "chat, 21 messages": [chat(10)],
        "chat, 401 messages": [chat(200)],
        "agent, 30 steps": [agent(30)],
    }
    for path in map(Path, sys.argv[1:]):
        workloads[path.name] = [json.loads(line) for line in path.read_bytes().splitlines() if line]
    print(f"{'requests':24}{'Rust ms':>10}{'Python ms':>11}{'ratio':>7}")
    for name, requests in workloads.items():
        library, python = call_ms(requests)
        print(f"{name:24}{library:10.3f}{python:11.3f}{python / library:7.2f}")


if __name__ == "__main__":
    main()
