"""Reading C++."""

from transglot.languages.cpp.reader.statements import CppReader as READER

__all__ = ["READER"]
