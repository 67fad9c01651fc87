"""Watching one running program: collecting its output, and ending it at its limits.

The kernel's own limit on processes spares root and counts all of a user's processes, and control groups
need privileges. So the totals are held here, over the process group, which seccomp lets nothing leave.
"""

import os
import resource
import select
import signal
import time
from contextlib import suppress

from transglot.sandbox import syscalls, usage
from transglot.sandbox.command import Command, Ending, RunResult, decode_output
from transglot.sandbox.launch import launch
from transglot.sandbox.scratch import holds_more_than
from transglot.sandbox.seccomp import Filter

_LOOK_SECONDS = 0.04
_CHUNK_BYTES = 1 << 16
# CLONE_NEWNS, and CLONE_NEWCGROUP to CLONE_NEWNET
_NAMESPACE_FLAGS = 0x7E020000


class Dismissed(Exception):
    """The caller no longer waits for the result."""


class Supervision:
    def __init__(self, command: Command, seccomp: Filter | None) -> None:
        self._folder, self._prompt, self._seccomp = command.folder, command.prompt, seccomp
        self._process, self._listener = launch(command, seccomp)
        assert self._process.stdout and self._process.stderr
        self._outputs = {pipe.fileno(): bytearray() for pipe in (self._process.stdout, self._process.stderr)}
        self._ending: Ending | None = None
        self._threads_at_most = 1
        self._cpu_seen = 0.0
        self.is_paused = False

    def finish(self, command: Command, caller: int, child_ended: int) -> RunResult:
        """Wait for the end, or for a server's prompt.

        The descriptors become readable when the caller leaves and when a child ends.
        """
        self._limits, self._started, self._cpu_earlier = command.limits, time.monotonic(), self._cpu_seen
        cpu_of_others = _cpu_of_ended_children()
        if self.is_paused:
            self._signal(signal.SIGCONT)
        self.is_paused = False
        try:
            self._watch(memoryview(command.stdin), caller, child_ended)
            self.is_paused = self._has_prompted() and self._pause()
        finally:
            if not self.is_paused:
                self.end()
        self._cpu_seen = max(self._cpu_seen, _cpu_of_ended_children() - cpu_of_others)
        cpu_seconds, exit_code = self._cpu_seen - self._cpu_earlier, self._process.returncode or 0
        if cpu_seconds > self._limits.cpu_seconds:
            self._stop(Ending.TIMEOUT)
        if exit_code == -signal.SIGXFSZ:
            self._stop(Ending.DISK)
        stdout, stderr = self._outputs.values()
        texts = decode_output(stdout.removesuffix(self._prompt)), decode_output(stderr)
        stdout.clear()
        stderr.clear()
        return RunResult(self._ending or Ending.EXITED, exit_code, *texts, cpu_seconds)

    def end(self) -> None:
        """Kill all its processes, and take what they have left in the pipes."""
        with self._process:
            self._signal(signal.SIGKILL)
            self._process.wait()
            with suppress(ChildProcessError):
                while True:
                    os.waitpid(-self._process.pid, 0)
            if self._listener is not None:
                os.close(self._listener)
            for pipe in self._outputs:
                os.set_blocking(pipe, False)
                with suppress(BlockingIOError):
                    while self._collect(pipe):
                        pass

    def _has_prompted(self) -> bool:
        return bool(self._prompt) and next(iter(self._outputs.values())).endswith(self._prompt)

    def _pause(self) -> bool:
        """Whether it is still within its limits, and so may stay."""
        self._signal(signal.SIGSTOP)
        self._look_at_totals()
        return self._ending is None

    def _watch(self, unsent: memoryview, caller: int, child_ended: int) -> None:
        poller = select.poll()
        for watched in (caller, child_ended, self._listener, *self._outputs):
            if watched is not None:
                poller.register(watched, select.POLLIN)
        stdin = self._process.stdin.fileno() if self._process.stdin else None
        if stdin is not None:
            os.set_blocking(stdin, False)
            poller.register(stdin, select.POLLOUT)
        next_look = self._started + _LOOK_SECONDS
        while self._ending is None and self._process.poll() is None and not self._has_prompted():
            for descriptor, events in poller.poll(max(0.0, next_look - time.monotonic()) * 1000):
                if descriptor == caller:
                    raise Dismissed
                if descriptor == child_ended:
                    os.read(child_ended, _CHUNK_BYTES)
                elif descriptor == stdin:
                    if not (unsent := _send(descriptor, unsent)):
                        poller.unregister(descriptor)
                elif descriptor == self._listener and self._seccomp and events & select.POLLIN:
                    self._seccomp.answer(descriptor, self._permits)
                elif descriptor == self._listener or not self._collect(descriptor):
                    poller.unregister(descriptor)
            if time.monotonic() >= next_look:
                self._look_at_totals()
                next_look = time.monotonic() + _LOOK_SECONDS

    def _collect(self, pipe: int) -> bool:
        """Read once, and say whether to go on reading."""
        chunk, output = os.read(pipe, _CHUNK_BYTES), self._outputs[pipe]
        output += chunk
        if len(output) > self._limits.output_bytes:
            del output[self._limits.output_bytes :]
            self._stop(Ending.OUTPUT)
            return False
        return bool(chunk)

    def _look_at_totals(self) -> None:
        used, limits = usage.measure(self._process.pid), self._limits
        self._cpu_seen = max(self._cpu_seen, used.cpu_seconds)
        cpu_seconds = used.cpu_seconds - self._cpu_earlier
        if cpu_seconds > limits.cpu_seconds or time.monotonic() - self._started > limits.deadline:
            self._stop(Ending.TIMEOUT)
        elif used.memory_bytes > limits.memory_bytes:
            self._stop(Ending.MEMORY)
        elif used.threads > limits.processes:
            self._stop(Ending.PROCESSES)
        elif holds_more_than(self._folder, limits.disk_bytes):
            self._stop(Ending.DISK)

    def _permits(self, call: str, argument: int) -> bool:
        group = self._process.pid
        if call in syscalls.SIGNALLING:
            return argument in (0, -group) or usage.in_group(argument, group)
        if call == "clone" and argument & _NAMESPACE_FLAGS:
            return False
        if self._threads_at_most >= self._limits.processes:
            self._threads_at_most = usage.measure(group).threads
        self._threads_at_most += 1
        if self._threads_at_most > self._limits.processes:
            self._stop(Ending.PROCESSES)
        return self._ending is None

    def _stop(self, ending: Ending) -> None:
        self._ending = self._ending or ending

    def _signal(self, number: int) -> None:
        # macOS answers with a PermissionError for a group of zombies.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, number)


def _send(pipe: int, data: memoryview) -> memoryview:
    """Write as much as fits, and return the rest."""
    try:
        return data[os.write(pipe, data) :]
    except BrokenPipeError:
        return data[:0]


def _cpu_of_ended_children() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime
