"""Runs a script as `python SCRIPT` would, but from its bytecode and without site-packages.

With `--batch` it is the host of `transglot.languages.shared_runs`, and forks for each script. After the
limits come the modules that it imports for them all.
"""

# Importing pathlib takes longer than most scripts take to run.
# ruff: noqa: PTH102, PTH109, PTH208
import os
import site
import sys
from importlib.machinery import SourceFileLoader

STREAMS = ("stdin", "stdout", "stderr")


def serve(cpu_seconds: float, deadline: float, output_bytes: int) -> list[str]:
    """Returns only in a child, with the arguments of its script."""
    import _signal as signal  # type: ignore[import-not-found]
    import resource
    from binascii import a2b_base64, b2a_base64

    os.mkdir("job")
    requests = open(0, "rb", closefd=False)  # noqa: SIM115
    for line in requests:
        if line == b"\n":
            signal.setitimer(signal.ITIMER_REAL, 0)
            os.write(1, b"\x04")
            continue
        path, script, stdin, *arguments = map(a2b_base64, line[:-1].split(b" "))
        files = [os.open(name, os.O_RDWR | os.O_CREAT | os.O_TRUNC, 0o600) for name in STREAMS]
        os.pwrite(files[0], stdin, 0)
        if not (child := os.fork()):
            for number, file in enumerate(files):
                os.dup2(file, number)
                os.close(file)
            os.chdir("job")
            os.environ["HOME"] = os.environ["TMPDIR"] = os.getcwd()
            sys.path[:0] = os.fsdecode(path).split(os.pathsep)
            resource.setrlimit(resource.RLIMIT_FSIZE, (output_bytes + 1,) * 2)
            signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
            signal.setitimer(signal.ITIMER_VIRTUAL, cpu_seconds)
            return [os.fsdecode(argument) for argument in (script, *arguments)]
        signal.setitimer(signal.ITIMER_REAL, deadline)  # ends the host, and so the job
        _, status, usage = os.wait4(child, 0)
        code, spent = os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime
        said = [os.pread(file, os.fstat(file).st_size, 0) for file in files[1:]]
        ending = "TIMEOUT" if code == -signal.SIGVTALRM or spent > cpu_seconds else "EXITED"
        is_plain = (code >= 0 or ending == "TIMEOUT") and max(map(len, said)) <= output_bytes
        if not is_plain or os.listdir("job"):
            break
        fields = [f"{ending} {abs(code)} {spent:.6f}".encode(), *(b2a_base64(s, newline=False) for s in said)]
        with open(1, "wb", closefd=False) as reports:
            reports.write(b" ".join(fields) + b"\n")
        for file in files:
            os.close(file)
    sys.exit()


if __name__ == "__main__":
    site.setquit()
    del sys.argv[0]
    if sys.argv[0] == "--batch":
        for module in sys.argv[4:]:
            __import__(module)
        sys.argv = serve(float(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3]))
    script = sys.modules["__main__"] = type(sys)("__main__")
    script.__file__ = sys.argv[0]
    SourceFileLoader("__main__", sys.argv[0]).exec_module(script)
