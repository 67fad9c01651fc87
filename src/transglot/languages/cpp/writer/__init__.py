"""Writing C++."""

from transglot.languages.cpp.writer.printer import CppWriter as WRITER

__all__ = ["WRITER"]
