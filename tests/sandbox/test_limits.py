import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from transglot.sandbox import MB, Command, Ending, Sandbox, Unavailable

SPIN = "while time.process_time() < {}: pass"


def test_a_loop_ends_at_the_cpu_limit_and_keeps_its_output(run):
    result = run("print('started', flush=True)\n" + SPIN.format(5), cpu_seconds=0.2)
    assert (result.ending, result.stdout) == (Ending.TIMEOUT, "started\n")
    assert result.cpu_seconds < 2


def test_children_share_the_cpu_limit(run):
    code = f"for _ in range(8):\n  if not os.fork():\n    {SPIN.format(0.1)}\n    os._exit(0)\n  os.wait()"
    assert run(code, cpu_seconds=0.3).timed_out


def test_waiting_counts_only_towards_the_deadline(run):
    assert run("time.sleep(0.4)", cpu_seconds=0.2).ok
    assert run("time.sleep(20)", wall_seconds=0.2).timed_out


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_flood_of_output_is_cut(run, stream):
    result = run(f"for _ in range(10**4): sys.{stream}.write('x' * 1000)", output_bytes=5000)
    assert (result.ending, getattr(result, stream)) == (Ending.OUTPUT, "x" * 5000)


def test_one_large_allocation_fails(run):
    assert "MemoryError" in run("b'x' * (300 << 20)", memory_bytes=64 * MB).stderr


@pytest.mark.parametrize(
    "code",
    [
        "os.fork(); os.fork(); kept = b'x' * (30 << 20); time.sleep(20)",
        "import mmap; m = mmap.mmap(-1, 200 << 20)\nfor _ in range(200): m.write(bytes(1 << 20))\n"
        "time.sleep(20)",
    ],
    ids=["spread over processes", "shared mapping"],
)
def test_memory_is_counted_in_total(run, code):
    assert run(code, memory_bytes=64 * MB).ending is Ending.MEMORY


def test_many_files_end_at_the_disk_limit(run):
    code = "for n in range(40): open(str(n), 'w').write('x' * 100_000)\ntime.sleep(20)"
    assert run(code, disk_bytes=MB).ending is Ending.DISK


def test_forking_ends_at_the_process_limit(run, alive):
    code = "for _ in range(7):\n  os.write(1, b'%d ' % os.getpid())\n  os.fork()\ntime.sleep(20)"
    result = run(code, processes=16)
    assert result.ending is Ending.PROCESSES
    assert 1 < len(set(result.stdout.split())) <= 32
    assert not alive(result.stdout.split())


def test_threads_count_as_processes(run):
    code = "import threading\nfor _ in range(12): threading.Thread(target=time.sleep, args=[20]).start()"
    assert run(code, processes=4).ending is Ending.PROCESSES


def test_processes_that_have_ended_do_not_count(run):
    assert run("for _ in range(30): os.waitpid(os.fork() or os._exit(0), 0)", processes=4).ok


def test_a_daemon_does_not_outlive_the_program(run, alive):
    result = run("""
        ready, tell = os.pipe()
        if not os.fork():
            for leave in (os.setsid, os.setpgrp):
                try:
                    leave()
                except OSError:
                    pass
            print(os.getpid(), flush=True)
            os.write(tell, b".")
            time.sleep(20)
        os.read(ready, 1)
    """)
    assert result.ok
    assert not alive([int(result.stdout)])


def test_limits_hold_without_the_sandbox(run_unconfined, alive):
    result = run_unconfined("print(os.fork() or '', flush=True)\n" + SPIN.format(5), cpu_seconds=0.2)
    assert result.timed_out
    assert not alive(result.stdout.split())


CALLER = """
from transglot.sandbox import Command, Sandbox
with Sandbox() as sandbox:
    script = "sleep 20 & echo $$ $! > partial; mv partial pids; wait"
    sandbox.run(Command(["/bin/sh", "-c", script], sandbox.new_folder()))
"""


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_is_left_when_the_caller_is_interrupted(tmp_path, alive, eventually, interruption):
    with subprocess.Popen(
        [sys.executable, "-c", CALLER],
        env={**os.environ, "TMPDIR": str(tmp_path)},
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # Background jobs ignore it.
    ) as caller:
        [note] = eventually(lambda: list(tmp_path.glob("*/*/pids")))
        programs = note.read_text().split()
        assert alive(programs) == programs
        os.killpg(caller.pid, interruption)
        # The warden shares this pipe, so reading to its end shows that the warden has gone too.
        caller.communicate(timeout=10)
    assert not alive(programs)
    assert not list(tmp_path.iterdir())


def test_closing_removes_even_unreadable_folders():
    with Sandbox() as sandbox:
        folder = sandbox.new_folder()
        sandbox.run(Command(["/bin/sh", "-c", "umask 477; mkdir a; : > a/b"], folder))
        assert (folder / "a/b").exists()
    assert not folder.parent.exists()


def test_threads_may_share_a_sandbox():
    with Sandbox() as sandbox, ThreadPoolExecutor(3) as pool:
        commands = [Command(["/bin/cat"], sandbox.new_folder(), stdin=b"%d" % n) for n in range(9)]
        assert [result.stdout for result in pool.map(sandbox.run, commands)] == [*map(str, range(9))]


def test_a_missing_program_is_named_and_costs_nothing_else(tmp_path):
    with Sandbox() as sandbox:
        with pytest.raises(Unavailable, match="absent"):
            sandbox.run(Command([str(tmp_path / "absent")], sandbox.new_folder()))
        assert sandbox.run(Command(["/bin/true"], sandbox.new_folder())).ok
