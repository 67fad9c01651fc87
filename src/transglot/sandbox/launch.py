"""Starting a program with its limits and confinement in force from its first instruction."""

import math
import os
import resource
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from transglot.sandbox import kernel, landlock
from transglot.sandbox.command import MB, Command, Unavailable
from transglot.sandbox.seccomp import Filter

_STACK_BYTES = 64 * MB
_OPEN_FILES = 256


def launch(command: Command, seccomp: Filter | None) -> tuple[subprocess.Popen[bytes], int | None]:
    """Start the leader of a new process group. If confined, also return its seccomp listener."""
    ours, theirs = socket.socketpair()
    with ours, theirs, tempfile.TemporaryFile() as stdin:
        stdin.write(b"" if command.prompt else command.stdin)
        stdin.seek(0)

        def prepare() -> None:
            try:
                _set_limits(command)
                if seccomp is not None:
                    socket.send_fds(theirs, [b"."], [_confine(command, seccomp)])
            except OSError as error:
                # `Popen` drops the details of what is raised here.
                theirs.send(str(error).encode())
                raise

        try:
            process = subprocess.Popen(
                command.arguments,
                stdin=subprocess.PIPE if command.prompt else stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=command.folder,
                env=_environment(command),
                start_new_session=True,
                preexec_fn=prepare,  # Safe, since the warden has one thread.
            )
        except subprocess.SubprocessError:
            theirs.close()
            raise Unavailable(f"the sandbox could not be set up: {ours.recv(1024).decode()}") from None
        except (OSError, ValueError) as error:
            raise Unavailable(f"{command.arguments[0]} could not be started: {error}") from None
        return process, None if seccomp is None else socket.recv_fds(ours, 1, 1)[1][0]


def _environment(command: Command) -> dict[str, str]:
    folder = str(command.folder)
    fixed = {"PATH": "/usr/bin:/bin", "HOME": folder, "TMPDIR": folder, "LC_ALL": "C.UTF-8", "TZ": "UTC"}
    return {**fixed, **command.environment}


def _set_limits(command: Command) -> None:
    """Per-process bounds that the kernel holds at once, between the warden's looks at the totals."""
    limits = command.limits
    bounds = {
        resource.RLIMIT_FSIZE: limits.disk_bytes,
        resource.RLIMIT_NOFILE: _OPEN_FILES,
        resource.RLIMIT_CORE: 0,
    }
    if not command.prompt:  # A server's time is counted anew for each command.
        bounds[resource.RLIMIT_CPU] = math.ceil(limits.cpu_seconds) + 1
    if sys.platform == "linux":
        bounds[resource.RLIMIT_STACK] = _STACK_BYTES
        if not command.reserves_memory:
            bounds[resource.RLIMIT_DATA] = limits.memory_bytes
        with suppress(PermissionError):  # Some containers forbid it, and safety does not rest on it.
            kernel.fix_addresses()
    for kind, bound in bounds.items():
        ceiling = resource.getrlimit(kind)[1]
        allowed = bound if ceiling == resource.RLIM_INFINITY else min(bound, ceiling)
        resource.setrlimit(kind, (allowed, allowed))


def _confine(command: Command, seccomp: Filter) -> int:
    kernel.drop_privileges()
    kernel.die_with_parent()
    # A server's is a pipe, for which Landlock takes no rule.
    own_stdin = [] if command.prompt else [Path(f"/proc/{os.getpid()}/fd/0")]
    landlock.restrict_self([*command.readable, *own_stdin], command.folder)
    return seccomp.install()
