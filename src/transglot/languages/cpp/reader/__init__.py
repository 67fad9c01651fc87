"""Reading C++."""

from transglot.languages.cpp.reader.program import CppReader as READER

__all__ = ["READER"]
