"""Reading C++."""

from transglot.languages.cpp.reader.classes import CppReader as READER

__all__ = ["READER"]
