"""Writing Python."""

from transglot.languages.python.writer.objects import PythonWriter as WRITER

__all__ = ["WRITER"]
