"""Writing C++."""

from transglot.languages.cpp.writer.objects import CppWriter as WRITER

__all__ = ["WRITER"]
