"""Threads, pickles, forks, Spark and the installed command."""

import json
import os
import pickle
import shutil
import subprocess
import sys
import sysconfig
import textwrap
import threading
from pathlib import Path

import pytest

import ctxpress
from ctxpress import BudgetError, ContextManager
from samples import ROOT, TIGHT, WORDY, agent, chat

PATIENCE = 300


def python(*args, **options):
    command = [sys.executable, *args]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_other_threads_run_while_one_compresses():
    manager, request = ContextManager(), json.dumps(chat(3000))
    manager.compress([WORDY])
    finished = []
    worker = threading.Thread(target=lambda: finished.append(manager.compress(request)))
    interval = sys.getswitchinterval()
    # The worker is never made to yield, so `start` returns early only if it lets the lock go.
    sys.setswitchinterval(PATIENCE)
    try:
        worker.start()
        overlapped = not finished
    finally:
        sys.setswitchinterval(interval)
    worker.join()
    assert overlapped
    assert finished


def test_managers_results_and_errors_pickle():
    manager = ContextManager("chat", "gpt-4o", cost_provider="openai", protect={"messages": [2]})
    manager.configure("recency", aggressiveness=0.9)
    result = manager.compress(chat(), return_stats=True)
    assert pickle.loads(pickle.dumps(manager)).compress(chat()) == result.messages
    assert result.messages != ContextManager("chat", "gpt-4o").compress(chat())
    copy = pickle.loads(pickle.dumps(result))
    assert (copy.messages, copy.summary()) == (result.messages, result.summary())
    assert copy.stats.cost_provider == "openai"
    with pytest.raises(BudgetError) as caught:
        manager.compress(chat(), 5)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (str(error), error.smallest) == (str(caught.value), caught.value.smallest)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_forked_child_can_work_in_parallel():
    script = f"""
import multiprocessing, ctxpress
work, batch = ctxpress.ContextManager().compress_many, [[{WORDY!r}]] * 8
work(batch)
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(work, [batch]).get(60)[7][0])
"""
    assert python("-c", script).strip() == TIGHT


def test_a_plain_call_imports_nothing_slow():
    script = """
import os, sys
before = set(sys.modules)
import ctxpress
ctxpress.ContextManager().compress(["Hi"], return_stats=True).stats.tokens_saved
print(*set(sys.modules) - before)
"""
    environment = {**os.environ, "PYTHONPATH": str(Path(ctxpress.__file__).parents[1])}
    imported = set(python("-S", "-c", script, env=environment).split())
    assert "ctxpress._native" in imported
    assert not imported & {"asyncio", "dataclasses", "json", "re", "typing"}


def test_the_package_installs_the_command(command):
    script = shutil.which("ctxpress", path=sysconfig.get_path("scripts"))
    request = json.dumps(agent()).encode()

    def run(*args):
        return subprocess.run([script, *args], input=request, capture_output=True)

    assert run("compress").stdout == command("compress", stdin=request)
    assert run("compress", "--budget", "3").returncode == 3
    assert run("--help").stdout == command("--help")
    assert python("-m", "ctxpress", "--version").split() == ["ctxpress", ctxpress.__version__]


def test_the_stubs_match_the_native_module():
    python("-m", "mypy.stubtest", "ctxpress._native", "--concise")


def test_the_quickstart_runs():
    assert "% saved" in python(ROOT / "examples/quickstart.py")


@pytest.mark.skipif(
    not (shutil.which("java") or os.environ.get("JAVA_HOME")), reason="Spark needs Java 17 or later"
)
def test_spark_writes_the_commands_bytes(command, tmp_path):
    requests = [{"model": "gpt-4o", "messages": chat(size)} for size in range(20)]
    lines = [
        json.dumps(each, ensure_ascii=False) for each in [*requests, agent(), ["Café\u2028☕"]]
    ]
    lines[3] = lines[3].replace("{", '{ "temperature": 1.50E0,', 1) + "\r\n"
    source, target = tmp_path / "prompts.jsonl", tmp_path / "smaller"
    source.write_bytes("\n".join(lines).encode())
    local = {
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "localhost",
        "SPARK_LOCAL_DIRS": str(tmp_path),
        "PYSPARK_PYTHON": sys.executable,
        "PYSPARK_SUBMIT_ARGS": "--master local[2] --conf spark.ui.enabled=false "
        "--conf spark.driver.host=127.0.0.1 --conf spark.driver.bindAddress=127.0.0.1 "
        "pyspark-shell",
    }
    example = ROOT / "examples/spark_jsonl.py"
    python(example, source, target, "--preset", "high", env={**os.environ, **local}, cwd=tmp_path)
    parts = sorted(target.glob("part-*"))
    assert len(parts) > 1
    expected = command("compress", "--jsonl", "--preset", "high", source)
    assert b"".join(part.read_bytes() for part in parts) == expected != source.read_bytes()


def run_script(source):
    subprocess.run([sys.executable, "-c", textwrap.dedent(source)], timeout=120, check=True)


def test_the_deepest_legal_nesting_fits_a_small_stack():
    run_script("""
        import threading
        from ctxpress import ContextManager

        deep, sent = [], []
        for _ in range(250):
            deep = {"a": deep}
        request = [{"role": "user", "content": "We cache it in order to save time.", "x": deep}]
        threading.stack_size(256 << 10)
        thread = threading.Thread(target=lambda: sent.extend(ContextManager().compress(request)))
        thread.start()
        thread.join()
        assert sent == [{**request[0], "content": "We cache it to save time."}]
    """)


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a signal")
def test_ctrl_c_ends_a_call_that_would_wait():
    run_script("""
        import os, signal, socket, threading
        from ctxpress.llm import OpenAICompatibleBackend

        signal.signal(signal.SIGINT, signal.default_int_handler)
        silent, held = socket.create_server(("127.0.0.1", 0)), []

        def interrupt():
            held.append(silent.accept())
            os.kill(os.getpid(), signal.SIGINT)

        threading.Thread(target=interrupt).start()
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        try:
            OpenAICompatibleBackend(url, "small", timeout=600).summarize("Leeks.", 10)
        except KeyboardInterrupt:
            raise SystemExit(0)
        raise SystemExit(1)
    """)
