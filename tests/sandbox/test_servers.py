from dataclasses import replace
from pathlib import Path

import pytest

from transglot.sandbox import Command, Limits, Sandbox

SHELL = 'while read -r line; do eval "$line"; done'


@pytest.fixture
def ask():
    """Gives lines to a shell, which stays while it prompts."""
    with Sandbox() as sandbox:
        server = Command(["/bin/sh", "-c", SHELL], sandbox.new_folder(), prompt=b"?")

        def ask(lines, **limits):
            stdin = f"{lines}\nprintf '?'\n".encode()
            return sandbox.run(replace(server, stdin=stdin, limits=Limits(**limits)))

        ask.close = sandbox.close
        yield ask


def test_a_server_stays_paused_between_commands_and_ends_with_the_sandbox(ask, alive, eventually):
    process = int(ask("kept=7; echo $$").stdout)
    assert eventually(lambda: ") T " in Path(f"/proc/{process}/stat").read_text())
    assert ask(": " + "x" * 200_000 + "\necho $kept").stdout == "7\n"
    ask.close()
    assert not alive([process])


def test_a_server_that_passes_a_limit_is_replaced(ask):
    ask("kept=7")
    assert ask("while :; do :; done", cpu_seconds=0.2).timed_out
    assert ask("echo $kept; exit 3").exit_code == 3
    assert ask("echo $kept").stdout == "\n"
