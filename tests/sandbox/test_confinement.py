import socket
import subprocess
import sys

import pytest

from transglot.sandbox import Command, Sandbox

REFUSED = "try:\n    {}\nexcept OSError:\n    print('refused')"


@pytest.fixture
def secret(tmp_path):
    path = tmp_path / "secret.txt"
    path.write_text("hidden")
    return path


def test_a_program_works_in_its_own_folder(run):
    result = run("""
        import subprocess, tempfile, threading
        os.mkdir("a"); open("a/b", "w").write("kept"); os.rename("a/b", "c")
        tempfile.TemporaryFile().close()
        thread = threading.Thread(target=subprocess.run, args=[["cat", "c"]]); thread.start(); thread.join()
    """)
    assert (result.ok, result.stdout, result.stderr) == (True, "kept", "")


@pytest.mark.parametrize(
    "attempt",
    [
        "print(open(path).read())",
        "print(os.listdir(os.path.dirname(path)))",
        "open(path, 'a').write('x')",
        "open(path + '.new', 'w')",
        "os.remove(path)",
        "os.rename(path, 'mine')",
        "os.link(path, 'mine')",
        "os.symlink(path, 'mine')",
        "os.truncate(path, 0)",
        "os.open(path, os.O_RDONLY | os.O_TRUNC)",
        "os.chmod(path, 0o777)",
        "os.utime(path, (0, 0))",
    ],
)
def test_files_outside_are_out_of_reach(run, secret, attempt):
    before = secret.stat()
    assert run("path = sys.argv[1]\n" + REFUSED.format(attempt), secret).stdout == "refused\n"
    assert secret.stat() == before
    assert list(secret.parent.iterdir()) == [secret]


def test_programs_cannot_see_each_others_folders(run):
    folder = run("open('note', 'w').close(); print(os.getcwd(), end='')").stdout
    assert run(REFUSED.format("open(sys.argv[1] + '/note')"), folder).stdout == "refused\n"


@pytest.mark.parametrize("family", ["AF_INET", "AF_UNIX"])
@pytest.mark.parametrize("kind", ["SOCK_STREAM", "SOCK_DGRAM"])
def test_only_an_unconfined_program_reaches_a_local_server(run, run_unconfined, tmp_path, family, kind):
    with socket.socket(getattr(socket, family), getattr(socket, kind)) as server:
        server.bind(("127.0.0.1", 0) if family == "AF_INET" else str(tmp_path / "s"))
        server.setblocking(False)
        if kind == "SOCK_STREAM":
            server.listen()
        receive = (lambda: server.accept()[0].close()) if kind == "SOCK_STREAM" else (lambda: server.recv(1))
        connect = f"s = socket.socket(socket.{family}, socket.{kind}); s.connect({server.getsockname()!r})"
        code = "import socket\n" + REFUSED.format(connect + "; s.send(b'x')")
        assert run(code).stdout == "refused\n"
        with pytest.raises(BlockingIOError):
            receive()
        assert run_unconfined(code).stdout == ""
        receive()


def test_the_environment_is_not_inherited(monkeypatch):
    monkeypatch.setenv("TEST_TOKEN", "hidden")
    for confined in (True, False):
        with Sandbox(confined) as sandbox:
            result = sandbox.run(Command(["/usr/bin/env"], sandbox.new_folder()))
        assert "HOME=" in result.stdout
        assert "hidden" not in result.stdout


@pytest.mark.parametrize(
    "attempt",
    [
        "os.kill(pid, 15)",
        "os.killpg(pid, 15)",
        "os.pidfd_open(pid)",
        "os.setpriority(os.PRIO_PROCESS, pid, 19)",
        "import resource; resource.prlimit(pid, resource.RLIMIT_NOFILE, (1, 1))",
        "open(f'/proc/{pid}/environ').read()",
        "open(f'/proc/{pid}/cmdline').read()",
    ],
)
def test_other_processes_are_out_of_reach(run, attempt):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as bystander:
        assert run("pid = int(sys.argv[1])\n" + REFUSED.format(attempt), bystander.pid).stdout == "refused\n"
        assert bystander.poll() is None


def test_a_program_may_signal_its_own_children_and_itself(run):
    result = run("""
        if (child := os.fork()) == 0:
            time.sleep(20)
        os.kill(child, 9)
        print(os.waitpid(child, 0)[1], flush=True)
        os.abort()
    """)
    assert (result.stdout, result.summary) == ("9\n", "ended by signal 6")


def test_a_program_has_no_capabilities_even_under_root(run):
    assert "CapPrm:\t0000000000000000" in run("print(open('/proc/self/status').read())").stdout


def test_without_the_sandbox_files_can_be_read(run_unconfined, secret):
    assert run_unconfined("print(open(sys.argv[1]).read())", secret).stdout == "hidden\n"


def test_another_system_is_told_what_to_do():
    code = """
import sys
for name in ("resource", "fcntl"):
    sys.modules[name] = None
from transglot.languages.toolchains import Sandbox
from transglot.sandbox import Unavailable
sys.platform = "darwin"
try:
    Sandbox()
except Unavailable as error:
    print(error)
"""
    said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "needs Linux" in said
    assert "--no-sandbox" in said
