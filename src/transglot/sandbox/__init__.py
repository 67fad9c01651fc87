"""Run untrusted programs with no network, no access to the user's files, and limits on all they use.

    with Sandbox() as sandbox:
        result = sandbox.run(Command(["/usr/bin/wc", "-c"], sandbox.new_folder(), stdin=b"abc"))

To compile and run source code, use `transglot.languages.toolchains`, which is built on this.
"""

from transglot.sandbox.command import MB, Command, Ending, Limits, RunResult, Unavailable
from transglot.sandbox.session import Sandbox

__all__ = ["MB", "Command", "Ending", "Limits", "RunResult", "Sandbox", "Unavailable"]
