"""What the processes of one group use, read from /proc. On a system without it, they seem to use nothing."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_PROC = Path("/proc")
# Positions in /proc/PID/stat, counted from the field after the command's name.
_CPU_TICKS, _THREADS, _RESIDENT_PAGES = slice(11, 15), 17, 21


@dataclass
class Usage:
    cpu_seconds: float = 0.0
    memory_bytes: int = 0
    threads: int = 0


def in_group(process: int, group: int) -> bool:
    try:
        return os.getpgid(process) == group
    except OSError:
        return False


def measure(group: int) -> Usage:
    usage = Usage()
    for name in filter(str.isdigit, os.listdir(_PROC) if _PROC.is_dir() else ()):  # noqa: PTH208
        if in_group(int(name), group):
            with suppress(OSError):
                fields = (_PROC / name / "stat").read_bytes().rpartition(b")")[2].split()
                usage.cpu_seconds += sum(map(int, fields[_CPU_TICKS])) / os.sysconf("SC_CLK_TCK")
                usage.memory_bytes += int(fields[_RESIDENT_PAGES]) * os.sysconf("SC_PAGE_SIZE")
                usage.threads += int(fields[_THREADS])
    return usage
