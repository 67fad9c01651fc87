"""The seccomp filter for `transglot.sandbox.syscalls`, and the channel on which it asks the warden."""

import ctypes
import errno
import struct
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from transglot.sandbox import kernel, syscalls
from transglot.sandbox.command import Unavailable

_ALLOW, _NOTIFY, _FAIL_WITH = 0x7FFF0000, 0x7FC00000, 0x00050000
_MASKED_EQUAL = 7
_SET_MODE_FILTER, _NEW_LISTENER = 1, 8
_RECEIVE, _SEND, _CONTINUE = 0xC0502100, 0xC0182101, 1
_INSTRUCTION_BYTES = 8
# id, thread, flags, call, architecture, instruction pointer, arguments
_REQUEST = struct.Struct("QIIiIQ6Q")
# id, value, error, flags
_RESPONSE = struct.Struct("QqiI")


@cache
def _library() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL("libseccomp.so.2")
    except OSError:
        raise Unavailable("libseccomp is missing; install it (`apt install libseccomp2`)") from None
    library.seccomp_init.restype = ctypes.c_void_p
    library.seccomp_version.restype = ctypes.POINTER(ctypes.c_uint * 3)
    return library


def library_version() -> str:
    return ".".join(map(str, _library().seccomp_version().contents))


def _number(call: str) -> int:
    """Negative for a call that this architecture lacks."""
    return int(_library().seccomp_syscall_resolve_name(call.encode()))


class Filter:
    """Compiled once, then installed in each program."""

    def __init__(self) -> None:
        self._context = ctypes.c_void_p(_library().seccomp_init(_FAIL_WITH | errno.ENOSYS))
        for call in syscalls.ALLOWED:
            self._add(_ALLOW, call)
        for call, position, value, mask in syscalls.CONDITIONS:
            self._add(_ALLOW, call, struct.pack("IIQQ", position, _MASKED_EQUAL, mask, value))
        self._supervised = {_number(call): call for call in (*syscalls.SPAWNING, *syscalls.SIGNALLING)}
        for call in self._supervised.values():
            self._add(_NOTIFY, call)
        with tempfile.TemporaryFile() as file:
            _check(_library().seccomp_export_bpf(self._context, file.fileno()))
            file.seek(0)
            self._code = ctypes.create_string_buffer(file.read())
        _library().seccomp_release(self._context)

    def install(self) -> int:
        """Bind the calling process, and return the descriptor on which its supervised calls arrive."""
        program = struct.pack("HP", len(self._code) // _INSTRUCTION_BYTES, ctypes.addressof(self._code))
        return kernel.call("syscall", _number("seccomp"), _SET_MODE_FILTER, _NEW_LISTENER, program)

    def answer(self, listener: int, permits: Callable[[str, int], bool]) -> None:
        """Let one waiting call go on or fail, as `permits(call, first argument)` says."""
        request = ctypes.create_string_buffer(_REQUEST.size)
        # The caller may be interrupted or killed at any moment, which withdraws its request.
        with suppress(FileNotFoundError, InterruptedError):
            kernel.call("ioctl", listener, _RECEIVE, ctypes.addressof(request))
            identifier, _, _, number, _, _, argument, *_ = _REQUEST.unpack(request.raw)
            allowed = permits(self._supervised[number], ctypes.c_int(argument).value)
            error, flags = (0, _CONTINUE) if allowed else (-errno.EPERM, 0)
            kernel.call("ioctl", listener, _SEND, _RESPONSE.pack(identifier, 0, error, flags))

    def _add(self, action: int, call: str, condition: bytes | None = None) -> None:
        if (number := _number(call)) >= 0:
            count = 0 if condition is None else 1
            _check(_library().seccomp_rule_add_array(self._context, action, number, count, condition))


def _check(status: int) -> None:
    if status != 0:
        raise Unavailable(f"libseccomp {library_version()} refused the filter; install version 2.5 or later")
