"""Writing Java."""

from transglot.languages.java.writer.printer import JavaWriter as WRITER

__all__ = ["WRITER"]
