"""Python's tests of what a value is: `isinstance`, and the patterns of `match`."""

import ast
from collections.abc import Iterable, Sequence
from functools import reduce

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import as_statements, field
from transglot.ir.constants import FALSE, TRUE, integer, offset, text
from transglot.ir.lattice import required
from transglot.ir.places import after, pinned
from transglot.ir.refusal import Refusal
from transglot.languages.python.reader.iteration import PythonIteration
from transglot.languages.python.reader.sugar import last_name
from transglot.languages.python.walking import descendants
from transglot.languages.reading.base import by_name
from transglot.languages.reading.objects import downcast, is_instance

_BUILT_IN: dict[str, tuple[type, ...]] = by_name({
    "bool": (t.Bool,), "int Integral": (t.Int, t.Bool), "float": (t.Float,), "str": (t.Str, t.Char),
    "Number Real": (t.Int, t.Bool, t.Float), "list List MutableSequence": (t.ListOf,), "tuple": (t.TupleOf,),
    "dict Dict Mapping": (t.MapOf,), "set Set": (t.SetOf,), "bytes bytearray complex slice range": (),
    "Sequence": (t.ListOf, t.TupleOf, t.Str, t.Char),
    "Iterable Collection Sized": (t.ListOf, t.TupleOf, t.Str, t.Char, t.MapOf, t.SetOf),
})  # fmt: skip


def is_plain(pattern: ast.pattern) -> bool:
    """Whether it takes nothing apart."""
    return not any(
        isinstance(e, ast.MatchClass | ast.MatchSequence | ast.MatchMapping) for e in descendants(pattern)
    )


def _alternatives(kind: ast.expr) -> list[ast.expr]:
    inner = (
        kind.elts
        if isinstance(kind, ast.Tuple)
        else [kind.left, kind.right]
        if isinstance(kind, ast.BinOp)
        else []
    )
    return [one for each in inner for one in _alternatives(each)] or [kind]


class PythonPatterns(PythonIteration):
    is_in_message = False
    """That of an exception, which may name a type loosely."""

    def read_Call(self, node: ast.Call, is_statement: bool = False) -> n.Expr:
        if self.path(node.func) == "isinstance" and len(node.args) == 2:
            return self._is_instance(self.operand(self.expression(node.args[0])), node.args[1])
        if self.is_in_message and self.path(node.func) == "type" and len(node.args) == 1:
            return text(f"<class '{self._type_name(node.args[0])}'>")
        return super().read_Call(node, is_statement)

    def read_Attribute(self, node: ast.Attribute) -> n.Expr:
        match node:
            case ast.Attribute(ast.Call(callee, [value]), "__name__") if self.path(callee) == "type":
                if not self.home_of(self.value(value)):
                    return text(self._type_name(value))
        return super().read_Attribute(node)

    def _type_name(self, node: ast.expr) -> str:
        held = self.operand(self.expression(node)).type
        if not self.is_in_message and (
            isinstance(held, t.Float) or not any(type(held) in each for each in _BUILT_IN.values())
        ):
            raise Refusal(f"the name of the type of {held}")
        held = held.item if isinstance(held, t.OptionalOf) else held
        names = (name for name, kinds in _BUILT_IN.items() if type(held) in kinds)
        return next(names, str(held))

    def read_Compare(self, node: ast.Compare) -> n.Expr:
        match node:
            case ast.Compare(
                ast.Call(callee, [tested]), [ast.Is() | ast.Eq() | ast.IsNot() | ast.NotEq() as op], [kind]
            ):
                if self.path(callee) == "type" and self.path(kind) in _BUILT_IN:
                    value = self.operand(self.expression(tested))
                    is_bool = value.type == t.BOOL and last_name(kind) == "int"
                    test = FALSE if is_bool else self._is_instance(value, kind)
                    return test if isinstance(op, ast.Is | ast.Eq) else self.call("not", test)
        return super().read_Compare(node)

    def _joined_by(self, op: str, tests: Iterable[n.Expr]) -> n.Expr:
        start: n.Expr = TRUE if op == "and" else FALSE
        return reduce(lambda left, right: self.call(op, left, right), tests, start)

    def _is_instance(self, value: n.Expr, kind: ast.expr) -> n.Expr:
        before, kinds = n.Body(), _alternatives(kind)
        value, held = pinned(value, before), required(value.type)
        homes = [self.class_of_kind(each) for each in kinds]
        names = [last_name(each) for each, home in zip(kinds, homes, strict=True) if not home]
        is_blurred = isinstance(held, t.Float) and ("int" in names) != ("float" in names)
        is_open = isinstance(held, t.UnionOf | t.TypeParameter | t.Opaque) or held in self.mixed_lists
        is_abstract = self.home_of(value) and any(name[:1].isupper() for name in names)
        if is_blurred or is_open or is_abstract or not _BUILT_IN.keys() >= set(names):
            raise Refusal(f"`isinstance` of {value.type}")
        seen = t.TupleOf if getattr(held, "kind", None) is t.Kind.FROZEN else type(held)
        is_there = self.call("not", self.call("is_null", value)) if held != value.type else TRUE
        if any(seen in _BUILT_IN[name] for name in names):
            return after(before, is_there)
        own = self.home_of(value)
        related = [e for e in homes if e and own and (e in own.lineage() or own in e.lineage())]
        tests = (is_instance(value, each) if each.constants is None else is_there for each in related)
        return after(before, self._joined_by("or", tests))

    def capture(self, pattern: ast.pattern, subject: n.Expr) -> n.Body:
        variable = self.webs.variables.get(pattern)
        return as_statements(self.assign(variable, subject)) if variable else []

    def matches(self, pattern: ast.pattern, subject: n.Expr, captures: n.Body) -> n.Expr:
        """The subject is cheap. The `captures` are to run once the whole test holds."""
        match pattern:
            case ast.MatchValue(value):
                return self.comparison(ast.Eq(), subject, self.expression(value))
            case ast.MatchSingleton(value):
                return self.comparison(
                    ast.Is(), subject, self.read_Constant(ast.Constant(value, lineno=1, col_offset=0))
                )
            case ast.MatchAs(inner):
                test = self.matches(inner, subject, captures) if inner else TRUE
                home = (
                    self.class_named(inner.cls)
                    if isinstance(inner, ast.MatchClass) and test != FALSE
                    else None
                )
                captures += self.capture(pattern, downcast(subject, t.ObjectOf(home)) if home else subject)
                return test
            case ast.MatchOr(choices):
                own = [(self.matches(each, subject, taken := n.Body()), taken) for each in choices]
                return self._joined_by(
                    "or", (self.call("and", test, after(taken, TRUE)) for test, taken in own)
                )
            case ast.MatchClass():
                return self._matches_class(pattern, subject, captures)
            case ast.MatchSequence(patterns):
                return self._matches_items(patterns, self.as_tuple(subject), captures)
        raise Refusal("a pattern for a dictionary")

    def _matches_class(self, pattern: ast.MatchClass, subject: n.Expr, captures: n.Body) -> n.Expr:
        if (test := self._is_instance(subject, pattern.cls)) == FALSE:
            return test
        patterns, parts = (
            [*pattern.patterns, *pattern.kwd_patterns],
            [self.present(subject)] * len(pattern.patterns),
        )
        if home := self.class_named(pattern.cls):
            listed = list(self.records[home].fields if home in self.records else ())[: len(pattern.patterns)]
            fields = [self.named(home, name) for name in (*listed, *pattern.kwd_attrs)]
            whole = downcast(self.present(subject), t.ObjectOf(home))
            parts = [
                n.Member(whole, each) for each in fields if isinstance(each, n.Variable) and each.is_field
            ]
        if len(parts) != len(patterns):
            raise Refusal("a pattern for what is no field of a record")
        return self._joined_by(
            "and", [test, *(self.matches(*each, captures) for each in zip(patterns, parts, strict=True))]
        )

    def _matches_items(self, patterns: Sequence[ast.pattern], whole: n.Expr, captures: n.Body) -> n.Expr:
        star = next(
            (at for at, each in enumerate(patterns) if isinstance(each, ast.MatchStar)), len(patterns)
        )
        if isinstance(whole.type, t.TupleOf) and star == len(patterns):
            if len(whole.type.items) != len(patterns):
                return FALSE
            return self._joined_by(
                "and", [self.matches(e, field(whole, at), captures) for at, e in enumerate(patterns)]
            )
        if not isinstance(whole.type, t.ListOf):
            raise Refusal(f"a pattern for a sequence, on {whole.type}")
        length, has_star = n.Call("len", (whole,), t.I32), star < len(patterns)
        tests = [self.call("ge" if has_star else "eq", length, integer(len(patterns) - has_star))]
        for at, each in enumerate(patterns):
            if at == star:
                rest = self.call("slice", whole, integer(at), offset(length, at + 1 - len(patterns)))
                captures += self.capture(each, self.macro_thawed(rest))
            else:
                index = integer(at) if at < star else offset(length, at - len(patterns))
                tests.append(self.matches(each, self.call("list.at", whole, index), captures))
        return self._joined_by("and", tests)
