"""Reading Python, and inferring its types."""

from transglot.languages.python.reader.module import PythonReader as READER

__all__ = ["READER"]
