"""Writing Java."""

from transglot.languages.java.writer.objects import JavaWriter as WRITER

__all__ = ["WRITER"]
