"""Writing Python."""

from transglot.languages.python.writer.printer import PythonWriter as WRITER

__all__ = ["WRITER"]
