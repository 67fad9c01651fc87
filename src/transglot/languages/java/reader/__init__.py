"""Reading Java."""

from transglot.languages.java.reader.classes import JavaReader as READER

__all__ = ["READER"]
