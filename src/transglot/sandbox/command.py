"""What is asked of the sandbox, and what it answers."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from transglot.diagnostics import TransglotError

MB = 1 << 20


class Unavailable(TransglotError):
    """Code cannot be run here: the sandbox or a compiler is missing. The message says what to install."""


@dataclass(frozen=True)
class Limits:
    """Bounds on a program together with all its children."""

    cpu_seconds: float = 5.0
    wall_seconds: float | None = None
    """Only a backstop for programs that sleep or block. See `deadline` for the default."""
    memory_bytes: int = 1024 * MB
    output_bytes: int = 4 * MB
    """For stdout and for stderr, each."""
    disk_bytes: int = 64 * MB
    processes: int = 64
    """Processes and threads alive at once."""

    @property
    def deadline(self) -> float:
        """Seconds on the clock: by default so many that a loaded machine changes no verdict."""
        return self.wall_seconds if self.wall_seconds is not None else 10 * self.cpu_seconds + 10


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str]
    """The program's absolute path, then its arguments."""
    folder: Path
    """The working directory, and the only place that the program can write to."""
    stdin: bytes = b""
    limits: Limits = field(default_factory=Limits)
    readable: Sequence[Path] = ()
    """What may be read and executed, besides `folder` and the system's programs and libraries."""
    environment: Mapping[str, str] = field(default_factory=dict)
    """Added to a fixed, minimal environment. Nothing is inherited."""
    reserves_memory: bool = False
    """Set for programs that map far more than they touch (AddressSanitizer): only touched pages count."""
    prompt: bytes = b""
    """Set for a server: what it prints when it wants more input. It is then paused rather than ended, and
    may be given the `stdin` of a later command with the same `server`, under that one's limits of time and
    output. It keeps the folder that it started in."""

    @property
    def server(self) -> Hashable:
        """What commands must have in common to share a process."""
        start = (*self.arguments, *self.readable, *self.environment.items())
        return (start, self.limits.memory_bytes) if self.prompt else None


class Ending(StrEnum):
    """Why a program ended: by itself (crashes included), or at one of its limits."""

    EXITED = "exited"
    TIMEOUT = "time limit"
    MEMORY = "memory limit"
    OUTPUT = "output limit"
    DISK = "disk limit"
    PROCESSES = "process limit"


@dataclass(frozen=True)
class RunResult:
    ending: Ending
    exit_code: int
    """Minus the signal's number, if a signal ended the program."""
    stdout: str
    """All that was written before the end, as UTF-8 with other bytes escaped (see `decode_output`)."""
    stderr: str
    cpu_seconds: float
    files: Mapping[str, str] = field(default_factory=dict)
    """What the program left in its folder, if that was asked for."""

    @property
    def ok(self) -> bool:
        return self.ending is Ending.EXITED and self.exit_code == 0

    @property
    def timed_out(self) -> bool:
        return self.ending is Ending.TIMEOUT

    @property
    def cause(self) -> str:
        """The lines of stderr that name an error. Traces indent their frames."""
        lines = self.stderr.splitlines()
        return "\n".join(line for line in lines if not line.startswith((" ", "\t", "Traceback")))

    @property
    def summary(self) -> str:
        """The ending in a few words."""
        if self.ending is not Ending.EXITED:
            return f"stopped at the {self.ending}"
        return f"exit code {self.exit_code}" if self.exit_code >= 0 else f"ended by signal {-self.exit_code}"


def decode_output(data: bytes | bytearray) -> str:
    # Escaping, unlike replacing, keeps different invalid outputs different.
    return data.decode(errors="backslashreplace")
