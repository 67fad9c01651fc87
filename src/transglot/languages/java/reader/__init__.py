"""Reading Java."""

from transglot.languages.java.reader.statements import JavaReader as READER

__all__ = ["READER"]
