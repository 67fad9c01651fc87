"""Landlock: which files a process and its children may read and write."""

import os
import struct
from collections.abc import Iterable
from enum import IntFlag
from functools import cache
from pathlib import Path

from transglot.sandbox import kernel
from transglot.sandbox.command import Unavailable

# These three system calls have the same numbers on all architectures.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _RULE_PATH_BENEATH = 1

# The count of file rights that each version of the interface knows, newest first.
_RIGHTS_SINCE_ABI = ((5, 16), (3, 15), (2, 14), (1, 13))


class _Right(IntFlag):
    EXECUTE = 1 << 0
    WRITE_FILE = 1 << 1
    READ_FILE = 1 << 2
    READ_DIR = 1 << 3
    REMOVE_DIR = 1 << 4
    REMOVE_FILE = 1 << 5
    MAKE_DIR = 1 << 7
    MAKE_REG = 1 << 8
    REFER = 1 << 13
    TRUNCATE = 1 << 14


_READ = _Right.EXECUTE | _Right.READ_FILE | _Right.READ_DIR
# No links, pipes or devices can be made, so the caller may safely read what a program leaves behind.
_WRITE = _Right(sum(_Right))
_OF_FILES = _Right.EXECUTE | _Right.WRITE_FILE | _Right.READ_FILE | _Right.TRUNCATE

# Not all of /usr: /usr/src and /usr/local/etc often hold the user's own code and settings.
_SYSTEM_PATHS = (
    *(Path(root, name) for root in ("/", "/usr") for name in ("bin", "lib", "lib64", "libexec", "include")),
    *map(Path, ("/etc/ld.so.cache", "/dev/urandom", "/dev/random", "/dev/zero", "/sys/devices/system/cpu")),
    # Resolved when the rule is added, so this is the program's own entry and no other process's.
    Path("/proc/self"),
)


@cache
def abi_version() -> int:
    try:
        return kernel.call("syscall", _CREATE_RULESET, None, 0, _ASK_VERSION)
    except OSError:
        raise Unavailable(
            "this kernel offers no Landlock; install Linux 5.13 or later with `landlock` in its `lsm=` list"
        ) from None


def restrict_self(readable: Iterable[Path], writable: Path) -> None:
    abi = abi_version()
    known = next((1 << count) - 1 for since, count in _RIGHTS_SINCE_ABI if abi >= since)
    # A second fence where the kernel has it: seccomp already stops all of these.
    tcp = 0b11 if abi >= 4 else 0
    signals_and_abstract_sockets = 0b11 if abi >= 6 else 0
    attributes = struct.pack("QQQ", known, tcp, signals_and_abstract_sockets)
    ruleset = kernel.call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    for path in (*_SYSTEM_PATHS, *readable):
        _allow(ruleset, path, _READ)
    for path in (writable, Path(os.devnull)):
        _allow(ruleset, path, _WRITE & known)
    kernel.call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _allow(ruleset: int, path: Path, rights: int) -> None:
    try:
        descriptor = os.open(path, os.O_PATH)
    except (FileNotFoundError, PermissionError):
        return
    rule = struct.pack("=Qi", rights if path.is_dir() else rights & _OF_FILES, descriptor)
    kernel.call("syscall", _ADD_RULE, ruleset, _RULE_PATH_BENEATH, rule, 0)
    os.close(descriptor)
