"""Python's definitions of functions and classes, before their bodies are read."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.classes import (
    WORDS,
    all_fields,
    by_fields,
    delegation,
    link_overrides,
    new_field,
    relatives,
    superclass,
)
from transglot.ir.constants import integer, text, zero_of
from transglot.ir.lattice import join_all
from transglot.ir.places import is_pure
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import code_of, variables
from transglot.languages.python.library import DUNDERS
from transglot.languages.python.reader.exceptions import PythonExceptions, failure_of
from transglot.languages.python.reader.members import ABSTRACT_BASES
from transglot.languages.python.reader.sugar import ENUMERATIONS, Sugar
from transglot.languages.python.reader.trees import (
    branch_at,
    field_set_by,
    first_place,
    functions_of,
    last_name,
    placed,
    position,
)
from transglot.languages.python.reader.webs import (
    Webs,
    defaults_of,
    own_nodes,
    parameters_of,
    stored_attributes,
)
from transglot.languages.python.walking import descendants

_CACHES = {"functools.cache", "functools.lru_cache"}
_OF_METHODS = {"staticmethod", "classmethod", "property", "abstractmethod", "setter", "override", "final"}
_STATIC = {"staticmethod", "classmethod"}
_MARKERS = ("object", "ABC", "Generic", "Protocol", "NamedTuple", "Number", "str", "int", *ABSTRACT_BASES)
_SPECIALS = {f"__{name}__": special for special, name in DUNDERS.items()}
_RESULTS: dict[str, t.Type] = {"eq": t.BOOL, "less": t.BOOL, "hash": t.I32, "text": t.STR}


class PythonClasses(PythonExceptions):
    def __init__(self, code: str, module: ast.Module, webs: Webs, sugar: Sugar) -> None:
        super().__init__(code, module, webs)
        self.sugar = sugar
        self.items: list[tuple[n.Function, Sequence[ast.stmt]]] = []
        """All that is read in each round, with its statements."""
        self.initialised: set[n.Variable] = set()
        self.left_out: list[n.Function] = []
        self.starts = defaultdict[n.Class | None, list[tuple[n.Variable, ast.expr]]](list)
        """The fields whose first value is given in the class's body."""

    def declare_function(self, node: ast.FunctionDef, home: n.Class | None = None) -> n.Function:
        function = n.Function(node.name, first_place(node), result=t.UNKNOWN, home=home)
        function.last_line, function.doc = node.end_lineno or 0, ast.get_docstring(node) or ""
        self.definitions[function] = node
        function.parameters = [self.webs.variables[each] for each in parameters_of(node)]
        for parameter, written in zip(function.parameters, parameters_of(node), strict=True):
            parameter.type = self.annotated(written.annotation)
            self.texts[parameter] = parameter  # Any caller may give it another text.
            if written is node.args.vararg:
                parameter.type = t.ListOf(parameter.type, kind=t.Kind.FROZEN)
                has_this = home is not None and not _STATIC.intersection(map(last_name, node.decorator_list))
                self.variadic[function] = len(node.args.posonlyargs) + len(node.args.args) - has_this
        self.optional[function], function.is_implicit = len(defaults_of(node)), node in self.sugar.implicit
        returned = [
            each.value for each in own_nodes(node.body) if isinstance(each, ast.Return) and each.value
        ]
        is_void = all(isinstance(each, ast.Constant) and each.value is None for each in returned)
        function.result = (
            t.VOID if is_void else self.annotated(node.returns if self.wishes.trusts_annotations else None)
        )
        if any(isinstance(each, ast.Yield | ast.YieldFrom) for each in own_nodes(node.body)):
            declared = t.inner_types(self.annotated(node.returns))
            function.result = self.iterators.of(declared[0] if declared else t.UNKNOWN)
            self.generators.update([function] * bool(home or node.col_offset == 0))
        elif node.name == "__iter__":
            function.result = t.UNKNOWN
        marks = (each.func if isinstance(each, ast.Call) else each for each in node.decorator_list)
        decorators = {self.path(each) for each in marks if not (home and last_name(each) in _OF_METHODS)}
        function.is_memoized = bool(decorators)
        problem = (
            "a decorator" if not decorators <= _CACHES
            else "`nonlocal` with no variable around it" if any(map(self._is_unbound, own_nodes(node.body)))
            else "`**kwargs`" if node.args.kwarg
            else "a required keyword parameter" if None in defaults_of(node)
            else ""
        )  # fmt: skip
        if problem:
            function.refusal, function.has_signature = Refusal(problem, function.place), False
        return function

    def _is_unbound(self, node: ast.AST) -> bool:
        return (
            isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node not in self.webs.variables
        )

    # Classes

    def declare_classes(self) -> None:
        homes = {
            node: n.Class(node.name, first_place(node), node.end_lineno or 0) for node in self.sugar.classes
        }
        for node, home in homes.items():
            self.classes[self.webs.variables[node]], home.doc = home, ast.get_docstring(node) or ""
            generics = (
                each.slice
                for each in node.bases
                if isinstance(each, ast.Subscript)
                and last_name(each) == "Generic"
                and self.wishes.keeps_generics
            )
            names = (name for each in generics for name in getattr(each, "elts", [each]))
            home.type_parameters = tuple(t.TypeParameter(last_name(each)) for each in names)
            home.constants = {} if set(ENUMERATIONS).intersection(map(last_name, node.bases)) else None
        self.module.classes += homes.values()
        known: dict[str, t.Type] = {home.name: home.type for home in homes.values()}
        for node, home in homes.items():
            self.own_types = known | {each.name: each for each in home.type_parameters}
            try:
                self._inherit(node, home)
                self._declare_members(node, home)
            except Refusal as refusal:
                home.refusal = refusal.at(home.place)
                self.items = [each for each in self.items if each[0].home is not home]
                del known[home.name]
        self.own_types = known
        methods = [function for function, _ in self.items if function.home]
        link_overrides(methods, compares_types=False)
        for method in methods:
            if any(len(each.parameters) != len(method.parameters) for each in method.overrides):
                method.refusal, method.has_signature = (
                    Refusal("a method with other parameters than the one that it overrides", method.place),
                    False,
                )
                for each in method.overrides:
                    each.overriders.remove(method)
                method.overrides = []
            if method.result == t.VOID and any(each.result != t.VOID for each in relatives(method)):
                method.result = t.UNKNOWN

    def _inherit(self, node: ast.ClassDef, home: n.Class) -> None:
        for base in node.bases:
            if other := self.class_named(base):
                given = self.annotated(base)
                home.bases.append(given if isinstance(given, t.ObjectOf) else t.ObjectOf(other))
            elif failure := failure_of(name := last_name(base)):
                home.failure = failure
            elif name not in (*_MARKERS, *ENUMERATIONS) or (
                name in ("str", "int") and home.constants is None
            ):
                home.unknown_bases.append(n.UnknownBase(ast.unparse(base), self.place_of(base)))
        if strange := next(
            (
                e
                for e in node.decorator_list
                if last_name(e) not in ("dataclass", "total_ordering", "unique", "final")
            ),
            None,
        ):
            raise Refusal(f"the decorator `{last_name(strange)}`", self.place_of(strange))
        if any(last_name(each.value) != "ABCMeta" for each in node.keywords):
            raise Refusal("a metaclass")
        if home.failure and any(each.of.is_exception for each in home.bases):
            if any(failure_of(each) and each in self.handled for each in map(last_name, node.bases)):
                raise Refusal("an exception with two bases, which is caught by the built-in one")
            home.failure = None
        self.abstract_bases[home] = set(map(last_name, node.bases)).union(
            *(self.abstract_bases[e.of] for e in home.bases)
        )
        if any(getattr(each, "name", "") == "__missing__" for each in node.body):
            raise Refusal("a class with `__missing__`")
        for further in home.bases[1:]:
            if all_fields(further.of):
                raise Refusal("several base classes with state")
            for each in further.of.lineage():
                each.is_interface = True
        if node in self.sugar.records:
            self.records[home] = self.sugar.records[node]

    def _declare_members(self, node: ast.ClassDef, home: n.Class) -> None:
        methods = functions_of(node)
        ordered = sorted(methods, key=lambda each: each.name != "__init__")
        stored = dict.fromkeys(name for method in ordered for name in stored_attributes(method))
        self._leave_out_fields(home, ordered[:1])
        for statement in node.body:
            match statement:
                case ast.FunctionDef():
                    self._declare_method(statement, home, any(each.name == "__str__" for each in methods))
                case ast.Assign([ast.Name("__slots__")]) | ast.Pass() | ast.Expr(ast.Constant()):
                    pass
                case ast.Assign([ast.Name(name)], value) if home.constants is not None:
                    self._declare_constant(name, value, home)
                case ast.AnnAssign(_, annotation, None) if last_name(annotation) == "ClassVar":
                    pass
                case ast.AnnAssign(ast.Name(name), annotation, None):
                    self._declare_field(home, name, statement).type = self.annotated(annotation)
                case ast.Assign([ast.Name(name) as target], value) | ast.AnnAssign(
                    ast.Name(name) as target, _, value
                ):
                    if (
                        name in stored and value and _is_plain_constant(value)
                    ):  # It is only where each object starts.
                        self.starts[home].append((self._declare_field(home, name, statement), value))
                    elif name in stored and name not in _always_set(ordered):
                        shared = f"`{name}`, which belongs to both the class and its objects"
                        self._leave_out(home, statement, shared)
                    elif name in stored:
                        self._declare_field(home, name, statement)
                    else:
                        self._declare_static(home, target, statement)
                case _:
                    self._leave_out(home, statement, "this statement in a class")
        for name in stored:
            if not any(name in self.members[each] for each in home.lineage()):
                self._declare_field(home, name, None)
        if {"IntEnum", "StrEnum"}.intersection(map(last_name, node.bases)):
            self.counted.add(home)

    def _leave_out_fields(self, home: n.Class, constructors: Sequence[ast.FunctionDef]) -> None:
        refused = dict(self.wishes.left_out)
        for constructor in constructors if refused else ():
            for at, construct in refused.items():
                if (inside := branch_at(constructor.body, at[0])) and position(inside[1]) == at:
                    branch, statement = inside
                    self._report(home, statement, construct)
                    stub = ast.parse('raise NotImplementedError("__init__ was not translated")').body[0]
                    branch[branch.index(statement) :] = [placed(stub, statement)]
            for statement in [each for each in constructor.body if position(each) in refused]:
                constructor.body.remove(statement)
                self.members[home][field_set_by(statement)] = self._report(
                    home, statement, refused[position(statement)]
                )

    def _report(self, home: n.Class, node: ast.stmt, construct: str) -> Refusal:
        refusal = Refusal(construct, place := self.place_of(node))
        last_line = node.end_lineno or 0
        self.left_out.append(
            n.Function("", place, role=n.Role.SILENT, home=home, refusal=refusal, last_line=last_line)
        )
        return refusal

    def _leave_out(self, home: n.Class, node: ast.stmt, construct: str) -> None:
        """The attributes that it may set or change are lost with it."""
        refusal = self._report(home, node, construct)
        for each in descendants(node):
            is_changed = isinstance(each, ast.Attribute) or isinstance(getattr(each, "ctx", 0), ast.Store)
            if is_changed and isinstance(name := getattr(each, "value", each), ast.Name):
                self.members[home][name.id] = refusal

    def _declare_field(self, home: n.Class, name: str, node: ast.stmt | None) -> n.Variable:
        if isinstance(known := self.named(home, name), n.Variable):
            return known
        field = self.members[home][name] = new_field(
            home, name, t.UNKNOWN, self.place_of(node) if node else None
        )
        field.is_private = name.startswith("_")
        return field

    def _declare_static(self, home: n.Class, target: ast.Name, node: ast.stmt) -> None:
        inherited = (self.members[each].get(target.id) for each in home.lineage()[1:])
        for hidden in filter(None, inherited):
            if not isinstance(hidden, n.Variable) or hidden.is_field:
                raise Refusal(f"`{target.id}`, a class attribute that hides a member", self.place_of(node))
            self.hidden.add(hidden)
        variable = n.Variable(
            target.id, t.UNKNOWN, is_global=True, home=home, is_private=target.id.startswith("_")
        )
        self.members[home][target.id] = self.webs.variables[target] = variable
        self.initialised.add(variable)
        holder = n.Function(
            "", self.place_of(node), role=n.Role.GLOBALS, home=home, last_line=node.end_lineno or 0
        )
        self.items.append((holder, [node]))

    def _declare_constant(self, name: str, written: ast.expr, home: n.Class) -> None:
        constants = home.constants if home.constants is not None else {}
        values = [each.value for each in constants.values()]
        value: object = getattr(written, "value", None) if isinstance(written, ast.Constant) else None
        if isinstance(written, ast.Call) and last_name(written) == "auto":
            value = max((each for each in values if isinstance(each, int)), default=0) + 1
        if (
            value in values
            or not isinstance(value, int | str)
            or any(type(each) is not type(value) for each in values)
        ):
            raise Refusal(
                "an enumeration whose values are not distinct integers or strings", self.place_of(written)
            )
        variable = n.Variable(
            name, home.type, is_global=True, is_constant=True, home=home, place=self.place_of(written)
        )
        constants[variable], self.members[home][name] = (
            text(value) if isinstance(value, str) else integer(value),
            variable,
        )

    def _declare_method(self, node: ast.FunctionDef, home: n.Class, has_str: bool) -> None:
        function, marks = self.declare_function(node, home), set(map(last_name, node.decorator_list))
        self.members[home][node.name + "=" * ("setter" in marks)] = function
        self.items.append((function, node.body[bool(function.doc) :]))
        function.is_property = "property" in marks
        function.is_abstract = "abstractmethod" in marks and not marks & _STATIC
        function.is_private = node.name.startswith("_")
        function.name = f"set {node.name}" if "setter" in marks else node.name
        if marks & _STATIC or not function.parameters:
            return
        function.this = function.parameters[0]
        function.this.type = home.type
        special = "text" if node.name == "__repr__" and not has_str else _SPECIALS.get(node.name, "")
        if node.name.startswith("__") and node.name.endswith("__"):
            function.name, function.is_private = WORDS.get(special) or node.name.strip("_"), False
        function.special, function.result = special, _RESULTS.get(special, function.result)
        if function.is_abstract and function.result == t.VOID:
            function.result = (
                self.annotated(node.returns)
                if node.returns and ast.unparse(node.returns) != "None"
                else t.VOID
            )
        if function.is_constructor:
            function.name, function.result = home.name, home.type
            function.parameters.pop(0)
        elif special:
            home.specials[special] = function
        if special in ("eq", "less", "<=", ">", ">=") and function.stated:
            function.stated[0].type = home.type

    # Between the rounds of inference, and after

    def unify_members(self, function: n.Function) -> None:
        """Make what a method shares with others of its class or its kin hold the types that it has."""
        for field, value in self.starts[function.home] if function.is_constructor else ():
            self.widen(field, self.expression(value).type)
        if (function.overriders or function.overrides) and function.special != "eq":
            kin = relatives(function)
            for group in zip(*(each.stated for each in kin), strict=False):
                if joined := join_all([each.type for each in group]):
                    for each in group:
                        self.widen(each, joined)
                        self.leads[each] |= dict.fromkeys(group)
            for each in kin if (result := join_all([one.result for one in kin])) else ():
                self.widen_result(each, result or t.UNKNOWN)

    def complete_classes(self) -> Iterator[n.Function]:
        """Give the members that follow from a class's declaration."""
        for home in (each for each in self.module.classes if not each.refusal):
            home.fields = [each for each in home.fields if not isinstance(each.type, t.Unknown)]
            if (
                isinstance(made := self.members[home].get("__init__"), n.Function)
                and made.this
                and not made.refusal
            ):
                self._complete_constructor(made, made.this, home)
            if (record := self.records.get(home)) is None:
                continue
            asked = {
                "eq": record.options["eq"],
                "hash": record.options["eq"],
                "less": record.options["order"],
            }
            fields = [
                each
                for each in self.record_fields(home)
                if "compare=False" not in ast.unparse(record.fields[each.name][1] or ast.Constant(0))
            ]
            yield from (
                by_fields(home, e, fields)
                for e, is_asked in asked.items()
                if is_asked and e not in home.specials and fields
            )

    def _complete_constructor(self, made: n.Function, this: n.Variable, home: n.Class) -> None:
        first, base = delegation(made), superclass(home)
        at = 1 + next((at for at, each in enumerate(made.body) if getattr(each, "value", 0) is first), -1)
        made.body[at:at] = [
            n.Assign(n.Member(this, f), self.coerce(self.expression(value), f.type))
            for f, value in self.starts[home]
        ]
        other = base and self.members[base.of].get("__init__")
        if first is None and home.failure:
            made.body.insert(0, n.Evaluate(self.call("construct.error", this, text(""))))
        elif first is None and isinstance(other, n.Function) and (other.parameters or not other.is_implicit):
            if other.refusal or not all(map(_only_sets_field, code_of(other.body))):
                made.refusal = Refusal("a constructor that does not call that of its base", made.place)
            else:  # The source could not read what this sets before it sets that itself.
                blank = n.Invoke(other, tuple(zero_of(each.type) for each in other.parameters))
                made.body.insert(0, n.Evaluate(n.Call("construct", (this, blank), t.VOID)))


def _is_plain_constant(node: ast.expr) -> bool:
    return all(isinstance(e, ast.Constant | ast.Tuple | ast.UnaryOp | ast.USub) for e in descendants(node))


def _always_set(methods: Sequence[ast.FunctionDef]) -> set[str]:
    """The attributes that the constructor, which comes first, sets whatever happens."""
    body = methods[0].body if methods[0].name == "__init__" else []
    return {last_name(target) for each in body if isinstance(each, ast.Assign) for target in each.targets}


def _only_sets_field(statement: n.Statement) -> bool:
    return (
        isinstance(statement, n.Assign)
        and isinstance(statement.target, n.Member)
        and (
            isinstance(statement.value, n.Variable)
            or (is_pure(statement.value) and not variables(statement.value))
        )
    )
