"""Latin-1, UTF-16 and UTF-32, by way of UTF-8, which means the same in every target."""

import codecs
from contextlib import suppress

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.constants import FALSE, TRUE, integer
from transglot.languages.python.reader.json_text import PythonJson

_LAYOUTS = {
    "iso8859-1": (1, TRUE),
    **{f"utf-{8 * size}-{end}e": (size, TRUE if end == "b" else FALSE) for size in (2, 4) for end in "bl"},
}
"""The bytes of a unit, and whether the highest comes first."""


class PythonWideEncodings(PythonJson):
    def _layout(self, encoding: tuple[n.Expr, ...]) -> tuple[n.Expr, ...]:
        with suppress(LookupError, ValueError):
            (name,) = encoding
            size, is_big = _LAYOUTS[codecs.lookup(self.text_of(name) or "").name]
            return integer(size, t.BIG), is_big
        return ()

    def macro_encoded(self, whole: n.Expr, *encoding: n.Expr) -> n.Expr:
        if layout := self._layout(encoding):
            return self.helper("units_from_utf8", super().macro_encoded(whole), *layout)
        return super().macro_encoded(whole, *encoding)

    def macro_decoded(self, data: n.Expr, *encoding: n.Expr) -> n.Expr:
        if layout := self._layout(encoding):
            return super().macro_decoded(self.helper("units_to_utf8", data, *layout))
        return super().macro_decoded(data, *encoding)
