"""Python's tests of what a value is: `isinstance`, and the patterns of `match`."""

import ast
from collections.abc import Iterable, Sequence, Set
from functools import reduce

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import as_statements, field
from transglot.ir.constants import FALSE, TRUE, integer, offset, text
from transglot.ir.lattice import required
from transglot.ir.places import after, pinned, variable_of
from transglot.ir.refusal import Refusal
from transglot.languages.python.reader.binary import BYTES
from transglot.languages.python.reader.iteration import PythonIteration
from transglot.languages.python.reader.trees import field_set_by, last_name
from transglot.languages.python.reader.wholeness import IS_INTEGER
from transglot.languages.python.walking import descendants
from transglot.languages.reading.base import by_name
from transglot.languages.reading.objects import downcast, is_instance

_BUILT_IN: dict[str, tuple[type, ...]] = by_name({
    "bool": (t.Bool,), "int Integral": (t.Int, t.Bool), "float": (t.Float,), "str": (t.Str, t.Char),
    "Number Real": (t.Int, t.Bool, t.Float), "list List MutableSequence": (t.ListOf,), "tuple": (t.TupleOf,),
    "dict Dict Mapping": (t.MapOf,), "set Set": (t.SetOf,), "bytes bytearray complex slice range": (),
    "Sequence": (t.ListOf, t.TupleOf, t.Str, t.Char), "Callable": (t.FunctionOf,),
    "Iterable Collection Sized": (t.ListOf, t.TupleOf, t.Str, t.Char, t.MapOf, t.SetOf),
})  # fmt: skip


_OF_BYTES = frozenset({*BYTES, "Sequence", "Iterable", "Collection", "Sized"})
_CLASSES: dict[type, type] = {
    t.Bool: bool, t.Int: int, t.Str: str, t.Char: str, t.ListOf: list, t.TupleOf: tuple,
    t.MapOf: dict, t.SetOf: set,
}  # fmt: skip


def _seen_as(type_: t.Type) -> type:
    return t.TupleOf if getattr(type_, "kind", None) is t.Kind.FROZEN else type(type_)


def is_plain(pattern: ast.pattern) -> bool:
    """Whether it takes nothing apart."""
    return not any(
        isinstance(e, ast.MatchClass | ast.MatchSequence | ast.MatchMapping) for e in descendants(pattern)
    )


def _alternatives(kind: ast.expr) -> list[ast.expr]:
    inner = (
        kind.elts
        if isinstance(kind, ast.Tuple | ast.List | ast.Set)
        else [kind.left, kind.right]
        if isinstance(kind, ast.BinOp)
        else []
    )
    return [one for each in inner for one in _alternatives(each)] or [kind]


class PythonPatterns(PythonIteration):
    only_given: Set[n.Variable | None] = frozenset()
    """The parameters whose values all come from outside the program."""

    def read_Call(self, node: ast.Call, is_statement: bool = False) -> n.Expr:
        if self.path(node.func) == "isinstance" and len(node.args) == 2:
            return self.is_instance(self.operand(self.expression(node.args[0])), node.args[1])
        match self.path(node.func), node.args:
            case "hasattr", [whole, ast.Constant(str(name))]:
                return self._has(self.operand(self.expression(whole)), name)
            case "callable", [whole]:
                held = self.operand(self.expression(whole))
                is_function = isinstance(required(held.type), t.FunctionOf)
                return self.macro_truth(held) if is_function else self._has(held, "__call__")
            case "getattr", [whole, ast.Constant(str(name)), *default]:
                is_there = not default or self._has(self.value(whole), name) == TRUE
                made = ast.copy_location(ast.Attribute(whole, name, ast.Load()), node)
                return self.expression(made if is_there else default[0])
        if self.is_in_message and self.path(node.func) == "type" and len(node.args) == 1:
            return self._class_text(node.args[0])
        return super().read_Call(node, is_statement)

    def _has(self, whole: n.Expr, name: str) -> n.Expr:
        may_be_none = isinstance(whole.type, t.OptionalOf) and not hasattr(None, name)
        if home := self.home_of(whole):
            heirs = (each for each in self.module.classes if home in each.lineage())
            if isinstance(self.named(home, name), n.Function) or self._always_sets(home, name):
                return self.call("not", self.call("is_null", whole)) if may_be_none else TRUE
            if not name.endswith("__") and not any(self.named(each, name) for each in heirs):
                return FALSE
        elif kind := _CLASSES.get(type(required(whole.type))):
            if not hasattr(tuple if _seen_as(whole.type) is t.TupleOf else kind, name):
                return FALSE
            return self.call("not", self.call("is_null", whole)) if may_be_none else TRUE
        raise Refusal(f"asking whether {whole.type} has `{name}`")

    def _always_sets(self, home: n.Class, name: str) -> bool:
        made = self.named(home, "__init__")
        body = (
            self.definitions[made].body if isinstance(made, n.Function) and made is not self.function else []
        )
        return name in map(field_set_by, body)

    def read_Attribute(self, node: ast.Attribute) -> n.Expr:
        match node:
            case ast.Attribute(kind, "__name__") if value := self._typed_by(kind):
                if not self.home_of(held := self.value(value)):
                    return self.name_of_type(held)
            case ast.Attribute(value, "__class__") if self.is_in_message:
                return self._class_text(value)
        return super().read_Attribute(node)

    def _typed_by(self, kind: ast.expr) -> ast.expr | None:
        """The value in `type(value)` or `value.__class__`."""
        match kind:
            case ast.Call(callee, [value]) if self.path(callee) == "type":
                return value
        return kind.value if isinstance(kind, ast.Attribute) and kind.attr == "__class__" else None

    def _class_text(self, node: ast.expr) -> n.Expr:
        name = self.name_of_type(self.operand(self.expression(node)))
        return self.call("concat", text("<class '"), name, text("'>"))

    def name_of_type(self, value: n.Expr) -> n.Expr:
        is_blurred = isinstance(value.type, t.Float) and getattr(value, "op", "") != "any.cast"
        is_built_in = any(type(value.type) in each for each in _BUILT_IN.values())
        if not self.is_in_message and (is_blurred or not is_built_in):
            raise Refusal(f"the name of the type of {value.type}")
        held = required(value.type)
        return text(next((name for name, kinds in _BUILT_IN.items() if type(held) in kinds), str(held)))

    def read_Compare(self, node: ast.Compare) -> n.Expr:
        match node:
            case ast.Compare(left, [op], [kind]) if tested := self._typed_by(left):
                value = self.operand(self.expression(tested))
                kinds = _alternatives(kind) if isinstance(op, ast.In | ast.NotIn) else [kind]
                test = self._joined_by("or", (self.is_exactly(value, each) for each in kinds))
                return self.call("not", test) if isinstance(op, ast.IsNot | ast.NotEq | ast.NotIn) else test
        return super().read_Compare(node)

    def is_exactly(self, value: n.Expr, kind: ast.expr) -> n.Expr:
        if (
            (other := self._typed_by(kind))
            and self.home_of(value)
            and self.home_of(model := self.value(other))
        ):
            return self.call("same_class", value, model)
        home = self.class_named(kind)
        if home and self.home_of(value) and any(home in each.lineage()[1:] for each in self.module.classes):
            raise Refusal("a test for a class without its subclasses")
        return FALSE if value.type == t.BOOL and last_name(kind) == "int" else self.is_instance(value, kind)

    def _joined_by(self, op: str, tests: Iterable[n.Expr]) -> n.Expr:
        start: n.Expr = TRUE if op == "and" else FALSE
        return reduce(lambda left, right: self.call(op, left, right), tests, start)

    def is_instance(self, value: n.Expr, kind: ast.expr) -> n.Expr:
        before, kinds = n.Body(), _alternatives(kind)
        value, held = pinned(value, before), required(value.type)
        homes = [self.class_of_kind(each) for each in kinds]
        names = [last_name(each) for each, home in zip(kinds, homes, strict=True) if not home]
        is_blurred = isinstance(held, t.Float) and ("int" in names) != ("float" in names)
        is_exact = getattr(value, "op", "") == "any.cast" or variable_of(value) in self.only_given
        if is_blurred and not is_exact:
            is_integer = n.Call(IS_INTEGER, (value,), t.BOOL)
            if held != value.type or not variable_of(value):
                raise Refusal("`isinstance` of what may be an integer or a float")
            return after(before, is_integer if "int" in names else self.call("not", is_integer))
        is_open = isinstance(held, t.TypeParameter | t.Opaque) or held in self.mixed_lists
        is_abstract = self.home_of(value) and any(name[:1].isupper() for name in names)
        if is_abstract and (own := self.home_of(value)) and self.abstract_bases[own].intersection(names):
            return after(
                before, self.call("not", self.call("is_null", value)) if held != value.type else TRUE
            )
        if is_open or is_abstract or not _BUILT_IN.keys() >= set(names):
            raise Refusal(f"`isinstance` of {value.type}")
        seen = _seen_as(held)
        is_there = self.call("not", self.call("is_null", value)) if held != value.type else TRUE
        if held in BYTES.values():
            return after(
                before,
                is_there if any(BYTES.get(e, held) == held and e in _OF_BYTES for e in names) else FALSE,
            )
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
        if (test := self.is_instance(subject, pattern.cls)) == FALSE:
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
