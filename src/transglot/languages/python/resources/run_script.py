"""Runs a script as `python SCRIPT` would, but from its bytecode and without site-packages."""

import site
import sys
from importlib.machinery import SourceFileLoader

if __name__ == "__main__":
    site.setquit()
    del sys.argv[0]
    script = sys.modules["__main__"] = type(sys)("__main__")
    script.__file__ = sys.argv[0]
    SourceFileLoader("__main__", sys.argv[0]).exec_module(script)
