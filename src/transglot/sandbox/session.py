"""The caller's side of the sandbox: a scratch space, and wardens that run commands in it."""

import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Hashable
from multiprocessing import Pipe
from pathlib import Path
from typing import Self

from transglot.sandbox import landlock, seccomp
from transglot.sandbox.command import Command, RunResult, Unavailable
from transglot.sandbox.scratch import remove_folder


class Sandbox:
    """A context manager whose exit ends all its programs and removes its scratch space. Thread-safe.

    Raises `Unavailable`, saying what to install, where programs cannot be confined. With `confined=False`
    they run with all the user's rights, and keep only the clean environment and the limits.
    """

    def __init__(self, confined: bool = True) -> None:
        if os.name != "posix":
            raise Unavailable(
                "code cannot be run on this system; on Windows, install WSL 2 and work inside it"
            )
        self.confined = confined
        self.description = _describe_confinement() if confined else "none: programs have all your rights"
        self._scratch = Path(tempfile.mkdtemp(prefix="transglot-")).resolve()
        self._lock = threading.Lock()
        self._wardens = [_Warden(self._scratch, confined)]
        self._idle = list(self._wardens)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def new_folder(self) -> Path:
        """An empty folder that lasts until the sandbox closes. Only commands that name it can see into it."""
        return Path(tempfile.mkdtemp(dir=self._scratch))

    def run(self, command: Command) -> RunResult:
        """Run a command to its end or its limits. Only a paused server outlives this call."""
        warden = self._take_warden(command)
        try:
            answer = warden.ask(command)
        except BaseException:
            warden.stop()
            raise
        with self._lock:
            self._idle.append(warden)
        if isinstance(answer, Unavailable):
            raise answer
        return answer

    def close(self) -> None:
        with self._lock:
            wardens, self._wardens, self._idle = self._wardens, [], []
        for warden in wardens:
            warden.stop()
        remove_folder(self._scratch)

    def _take_warden(self, command: Command) -> "_Warden":
        with self._lock:
            if not self._wardens:
                raise ValueError("the sandbox is closed")
            if self._idle:
                warden = max(reversed(self._idle), key=lambda each: command.server in each.servers)
                self._idle.remove(warden)
                return warden
            self._wardens.append(_Warden(self._scratch, self.confined))
            return self._wardens[-1]


class _Warden:
    """A handle on one `transglot.sandbox.warden` process, which runs one command at a time."""

    def __init__(self, scratch: Path, confined: bool) -> None:
        self.servers: set[Hashable] = set()
        self._connection, theirs = Pipe()
        settings = [str(theirs.fileno()), str(scratch), "confined" if confined else "unconfined"]
        with theirs:
            # In a session of its own, it outlives a Ctrl-C or a kill of the caller and can clean up.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "transglot.sandbox.warden", *settings],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )

    def ask(self, command: Command) -> RunResult | Unavailable:
        self.servers.add(command.server)
        try:
            self._connection.send(command)
            answer: RunResult | Unavailable = self._connection.recv()
        except (EOFError, OSError):
            raise Unavailable("the sandbox's supervising process was ended") from None
        return answer

    def stop(self) -> None:
        self._process.terminate()
        self._process.wait()


def _describe_confinement() -> str:
    try:
        if sys.platform != "linux":
            raise Unavailable("it needs Linux; use a Linux container or virtual machine")
        return f"Landlock ABI {landlock.abi_version()}, libseccomp {seccomp.library_version()}"
    except Unavailable as error:
        raise Unavailable(f"no sandbox: {error}, or pass --no-sandbox if you trust the code") from None
