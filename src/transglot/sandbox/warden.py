"""The process that starts and watches programs for a `Sandbox`, one at a time.

It is a process of its own for two reasons: forking it is cheap and safe, whatever threads and memory the
caller has; and it survives the caller, so that it can end the program even when the caller is killed.
"""

import os
import signal
import socket
import sys
from collections.abc import Hashable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from transglot.sandbox import kernel
from transglot.sandbox.command import Command, RunResult, Unavailable
from transglot.sandbox.scratch import remove_folder
from transglot.sandbox.seccomp import Filter
from transglot.sandbox.supervision import Dismissed, Supervision

_MOST_PAUSED = 6


class Warden:
    def __init__(self, caller: Connection) -> None:
        self._caller = caller
        self._seccomp: Filter | None = None
        self._paused: dict[Hashable, Supervision] = {}
        self._child_ended, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        # A living caller sends SIGTERM before it hangs up, and removes the scratch space itself.
        self._told_to_stop = False
        signal.signal(signal.SIGTERM, self._note_stop)
        if sys.platform == "linux":
            kernel.adopt_orphans()

    def serve(self, scratch: Path, confined: bool) -> None:
        with suppress(Dismissed, EOFError, OSError):
            while True:
                self._caller.send(self._run(self._caller.recv(), confined))
        for server in self._paused.values():
            server.end()
        if not self._told_to_stop:
            remove_folder(scratch)

    def _run(self, command: Command, confined: bool) -> RunResult | Unavailable:
        try:
            if confined and self._seccomp is None:
                self._seccomp = Filter()
            program = self._paused.pop(command.server, None) or Supervision(command, self._seccomp)
        except Unavailable as error:
            return error
        result = program.finish(command, self._caller.fileno(), self._child_ended)
        if program.is_paused:
            self._paused[command.server] = program
        if len(self._paused) > _MOST_PAUSED:
            self._paused.pop(next(iter(self._paused))).end()
        return result

    def _note_stop(self, *_: object) -> None:
        self._told_to_stop = True
        # Wakes whatever waits on the caller, without raising in the middle of a launch.
        with socket.socket(fileno=os.dup(self._caller.fileno())) as line, suppress(OSError):
            line.shutdown(socket.SHUT_RDWR)


if __name__ == "__main__":
    _, descriptor, folder, mode = sys.argv
    Warden(Connection(int(descriptor))).serve(Path(folder), confined=mode != "unconfined")
