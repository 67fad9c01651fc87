"""Java's regular expressions, in the syntax that the targets share."""

import re

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.constants import TRUE, constant_value, integer, offset, text
from transglot.ir.places import kept
from transglot.ir.refusal import Refusal
from transglot.languages.java.reader.macros import JavaMacros

_PLAIN = re.compile(r"(?:[^\\.^$|?*+()\[\]{}]|\\\W)+")
_PART = re.compile(r"\\p\{\w+\}|\\.|\[\^?|\w-\w|.", re.S)
_NAMED_CLASSES = {
    "Alpha": "a-zA-Z", "Lower": "a-z", "Upper": "A-Z", "Digit": "0-9", "Alnum": "a-zA-Z0-9",
    "XDigit": "0-9a-fA-F", "Punct": r"!-/:-@\x5b-`\x7b-~", "Space": r"\s", "Blank": r" \t",
}  # fmt: skip
_IGNORES_CASE = "(?i)"
_LOOKS_BEHIND = re.compile(r"\(\?<[=!]")
_LOOKS_AROUND = re.compile(r"\(\?<?[=!]|\\b")
_SAME_EVERYWHERE = re.compile(r"\\\\|\\[1-9](?!\d)|\\x[0-9a-f]{2}|\\f")
_NAME = re.compile(r"\(\?<[A-Za-z]\w*>")
_OPENING = re.compile(r"(?<!\\)\((?:\?<([A-Za-z]\w*)>|(?!\?))")
_GROUP = re.compile(r"(?<!\\)\((?!\?)")


def _spelled_out(pattern: str) -> str:
    """Without named classes, and with both cases of each letter where case is ignored."""
    ignores_case, is_in_class, written = pattern.startswith(_IGNORES_CASE), False, ""
    for part in _PART.findall(pattern.removeprefix(_IGNORES_CASE)):
        letters = _NAMED_CLASSES.get(part[3:-1]) if part.startswith("\\p") else None
        if ignores_case and re.fullmatch(r"[a-zA-Z](-[a-zA-Z])?", part):
            if not is_in_class and len(part) > 1:
                written += f"[{part[0]}{part[0].swapcase()}]-[{part[2]}{part[2].swapcase()}]"
                continue
            letters = part + part.swapcase()
        elif ignores_case and re.fullmatch(r"\\[1-9]", part):
            raise Refusal("a regular expression that ignores case and refers to a group")
        written += part if letters is None else letters if is_in_class else f"[{letters}]"
        is_in_class = part.startswith("[") or (is_in_class and part != "]")
    return written


class JavaPatterns(JavaMacros):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.group_names: dict[str, list[str]] = {}
        """For each pattern as it is written, the name of each group or nothing."""

    def macro_pattern(self, pattern: n.Expr) -> n.Expr:
        if isinstance(pattern, n.Call) and pattern.op == "regex.extended":
            return pattern
        if (given := self.text_of(pattern)) is None:
            return super().macro_pattern(pattern)
        written = _spelled_out(_NAME.sub("(", given))
        self.group_names[written] = self.group_names.get(written) or _OPENING.findall(given)
        super().macro_pattern(text(_LOOKS_BEHIND.sub("(", _SAME_EVERYWHERE.sub("", written))))
        made = pattern if written == given else text(written)
        return self.call("regex.extended", made) if _LOOKS_BEHIND.search(written) else made

    def text_of(self, value: n.Expr) -> str | None:
        value = self.texts.get(value, value) if isinstance(value, n.Variable) else value
        is_marked = isinstance(value, n.Call) and value.op == "regex.extended"
        return super().text_of(value.args[0] if isinstance(value, n.Call) and is_marked else value)

    def macro_ignoring_case(self, pattern: n.Expr) -> n.Expr:
        given = self.text_of(pattern)
        return self.macro_pattern(pattern if given is None else text(_IGNORES_CASE + given))

    def macro_replaced(self, whole: n.Expr, pattern: n.Expr, new: n.Expr, is_all: n.Expr) -> n.Expr:
        given, written = self.text_of(pattern), self.text_of(new)
        if given and written and "$0" in written and not _GROUP.search(given):
            flag = _IGNORES_CASE * given.startswith(_IGNORES_CASE)
            pattern, new = text(f"{flag}({given.removeprefix(flag)})"), text(written.replace("$0", "$1"))
        is_plain = written and "\\" in written and "$" not in re.sub(r"\\.", "", written)
        if written and is_plain and is_all == TRUE and (mark := self._plain(pattern)):
            return self.call("str.replace", whole, mark, text(re.sub(r"\\(.)", r"\1", written)))
        op = "regex.replace" if is_all == TRUE else "regex.replace_first"
        return self.call(op, whole, self.macro_pattern(pattern), self.macro_replacement(new))

    def _plain(self, pattern: n.Expr) -> n.Expr | None:
        written = self.text_of(pattern) or ""
        return text(re.sub(r"\\(.)", r"\1", written)) if _PLAIN.fullmatch(written) else None

    def macro_split(self, whole: n.Expr, pattern: n.Expr, limit: n.Expr) -> n.Expr:
        most, mark = constant_value(limit), self._plain(pattern)
        if most is None:
            return self._split_at_spans(whole, pattern, limit)
        if most > 0:
            return (
                self.call("str.split_first", whole, mark, offset(limit, -1))
                if mark
                else self._split_at_spans(whole, pattern, limit)
            )
        trimmed = "_trimmed" * (most == 0)
        if mark:
            return self.call(f"str.split{trimmed}", whole, mark)
        if pattern == text(""):
            return self.coerce(self.listed(whole), t.ListOf(t.STR))
        written = self.text_of(pattern) or ""
        if _LOOKS_AROUND.search(written) or _GROUP.search(written):  # The targets differ on these.
            return self._split_at_spans(whole, pattern, limit)
        return self.call(f"regex.split{trimmed}", whole, self.macro_pattern(pattern))

    def _split_at_spans(self, whole: n.Expr, pattern: n.Expr, limit: n.Expr) -> n.Expr:
        before: n.Body = []
        whole = whole if isinstance(whole, n.Variable) else kept(whole, before, "text")
        spans = self.call("regex.spans", whole, self.macro_pattern(pattern))
        made = self.supplied_call("splitAt", [whole, spans, limit])
        return n.Block(before, made) if before else made

    def macro_decimal(self, pattern: n.Expr, value: n.Expr) -> n.Expr:
        """A `DecimalFormat` is read as its pattern."""
        found = re.fullmatch(r"(#+,)?(#*)(0?)(?:\.(0*)(#*))?", self.text_of(pattern) or "?")
        if not found or (found[1] and len(found[2] + found[3]) != 3):
            raise Refusal("this pattern of `DecimalFormat`")
        grouped, _, zero, least, more = found.groups("")
        made = self.call("float.fixed", value, integer(len(least + more)))
        changes = [(r"(\d)(?=(?:\d{3})+" + (r"\.)" if least or more else "$)"), "$1,")] * bool(grouped)
        changes += [(rf"(\.\d{{{len(least)}}}\d*?)0+$", "$1"), (r"\.$", "")] * bool(more)
        changes += [(r"^(-?)0\.", "$1.")] * bool(least and not zero)
        for old, new in changes:
            made = self.call("regex.replace", made, text(old), text(new))
        return made
