"""Running many jobs under one host process, for languages whose runtime is slow to start.

The host gets the limits as arguments, and on stdin a line of base64 fields for each job: search path, entry,
stdin, arguments. It prints a line for each job that it finishes, and stops where it cannot vouch for a fresh
state. A job that no host reports is run alone. A host answers an empty line with `PROMPT`.
"""

import os
import re
from abc import abstractmethod
from base64 import b64decode, b64encode
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from transglot.languages.running import Job, Program, Toolchain
from transglot.sandbox import MB, Command, Ending, Limits, RunResult
from transglot.sandbox.command import decode_output

_JOBS_PER_HOST = 128
# In place of a job's exit code, a word says that the host's own is meant.
_REPORT = re.compile(r"(EXITED|TIMEOUT|OUTPUT) (\d+|jvm) ([\d.E-]+) ([\w+/=]*) ([\w+/=]*)\n")


class SharingToolchain(Toolchain):
    def run_all(self, jobs: Sequence[Job]) -> list[RunResult]:
        """Neighbouring jobs with equal limits share a host."""
        results: list[RunResult] = []
        for (alone, *_), group in groupby(
            jobs,
            lambda job: (job.program.needs_own_process or job.keeps_files, job.limits, job.program.shared),
        ):
            pending = list(group)
            while pending:
                shared = [] if alone else self._run_hosted(pending[:_JOBS_PER_HOST])
                done = shared or [self.run(pending[0])]
                results += done
                del pending[: len(done)]
        return results

    @abstractmethod
    def _host(self, arguments: Sequence[str], limits: Limits, programs: Sequence[Program]) -> Command:
        """`limits` are for all its jobs together, without what the host itself needs."""

    def _run_hosted(self, jobs: Sequence[Job]) -> list[RunResult]:
        """The results of as many of the first jobs as the host lived to report."""
        each = jobs[0].limits
        total = replace(
            each,
            cpu_seconds=each.cpu_seconds * len(jobs),
            wall_seconds=each.deadline * (len(jobs) + 1),
            output_bytes=3 * each.output_bytes + 16 * MB,
        )
        arguments = [*map(str, (each.cpu_seconds, each.deadline, each.output_bytes))]
        host = self._host(arguments, total, [job.program for job in jobs])
        result = self.sandbox.run(replace(host, stdin=b"".join(map(_request, jobs)) + b"\n"))
        return [
            RunResult(
                Ending[ending],
                int(code) if code.isdigit() else result.exit_code,
                decode_output(b64decode(stdout)),
                decode_output(b64decode(stderr)),
                float(cpu_seconds),
            )
            for ending, code, cpu_seconds, stdout, stderr in _REPORT.findall(result.stdout)[: len(jobs)]
        ]


def libraries_of(programs: Sequence[Program]) -> list[Path]:
    return sorted({path for each in programs for path in each.readable[1:]})


def search_path(folders: Sequence[Path]) -> str:
    return os.pathsep.join(map(str, folders))


def _request(job: Job) -> bytes:
    path, entry = (os.fsencode(text) for text in (search_path(job.program.readable), job.program.entry[0]))
    fields = (path, entry, job.stdin_bytes, *map(os.fsencode, job.arguments))
    return b" ".join(map(b64encode, fields)) + b"\n"
