"""`int(text)`, which takes spellings that neither target's library does."""

import re

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.constants import constant_value
from transglot.ir.places import after, pinned
from transglot.languages.python.reader.wide_encodings import PythonWideEncodings

_HANDLER = re.compile(r"\bexcept\b|\bsuppress\(")
_OUTSIDE_TEXT = re.compile(r"readline|\bopen\(")
# What is cut or searched at once, as in `bin(n)[2:]`, loses its prefix.
_PREFIXED = re.compile(r"""["'][-+]?0[xXoObB]|\b(hex|oct|bin)\([^()]*\)(?![\[.])""")


class PythonNumerals(PythonWideEncodings):
    def _may_meet_space(self) -> bool:
        """The check may never see what is read from outside, and a handler relies on what is refused."""
        return self.reads_input or self.code.matches(_OUTSIDE_TEXT) or self.code.matches(_HANDLER)

    def _may_meet_prefix(self) -> bool:
        return self._may_meet_space() or self.code.matches(_PREFIXED)

    def macro_numeral(self, text: n.Expr, base: n.Expr) -> n.Expr:
        before, known = n.Body(), constant_value(base)
        is_exact = n.Caution.DOMAIN in self.function.cautions and not self.function.is_implicit
        is_prefixed = known in (2, 8, 16, None) and self._may_meet_prefix() and not self.function.is_implicit
        if known == 0 or ((is_exact or is_prefixed) and text.type != t.CHAR):
            text = self.coerce(text, t.STR)
            if not known:
                text, base = pinned(text, before, "text"), pinned(base, before, "base")
            if known == 0 or (known is None and is_exact):
                base = pinned(self.helper("numeral_base", text, base), before, "base")
            text = self.helper("bare_digits", text, base)
        elif self._may_meet_space() and getattr(text, "op", "") != "str.strip":
            text = self.call("str.strip", text)
        return after(before, self.call("strict", self.call("int.parse", text, base, result=t.BIG)))
