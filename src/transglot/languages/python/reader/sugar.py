"""Classes in their plainest form: at the top of their module, each with a constructor that is spelled out."""

import ast
from collections import defaultdict
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from keyword import iskeyword

from transglot.languages.python.reader.containers import hold_contents
from transglot.languages.python.reader.decorators import cache_properties
from transglot.languages.python.reader.enumerations import look_up_values
from transglot.languages.python.reader.members import (
    OF_OPERATORS,
    call_base_first,
    give_message,
    message_method,
    mixed_in,
    new_as_init,
    second_name,
)
from transglot.languages.python.reader.trees import CHANGING, functions_of, last_name, placed
from transglot.languages.python.reader.webs import bound_name
from transglot.languages.python.walking import descendants

ENUMERATIONS = ("Enum", "IntEnum", "StrEnum")
_NOT_PLAIN = frozenset({*ENUMERATIONS, "NamedTuple"})
_PULL = """while True:
    try:
        item = {}.__next__()
    except StopIteration:
        return
    yield item"""


@dataclass
class Record:
    """What a dataclass or named tuple asks for."""

    fields: dict[str, tuple[ast.expr, ast.expr | None]] = field(default_factory=dict)
    """Each with its annotation and default."""
    options: dict[str | None, bool] = field(default_factory=dict)
    is_tuple: bool = False


class Sugar:
    def __init__(self, modules: Sequence[ast.Module]) -> None:
        self.records: dict[ast.ClassDef, Record] = {}
        self.implicit: set[ast.AST] = set()
        self.spent: list[ast.FunctionDef] = []
        """The methods whose work is done in another way."""
        self.with_message: set[str] = set()
        """The exceptions whose base is given the text that their `__str__` makes."""
        self.receivers: set[ast.AST] = set()
        """The mentions of `cls`, which now name their class."""
        self.classes: list[ast.ClassDef] = []
        """Each after its bases."""
        for module in modules:
            module.body = [made for node in module.body for made in self._hoisted(_as_class(node), module)]
        found = [node for module in modules for node in module.body if isinstance(node, ast.ClassDef)]
        self._by_name = {node.name: node for node in found}
        nodes = [each for module in modules for each in descendants(module)] if found else []
        self._mentioned = {each.attr for each in nodes if isinstance(each, ast.Attribute)}
        self._mentioned.update(OF_OPERATORS.get(type(each), "") for each in nodes)
        self._qualified = {(last_name(e.value), e.attr) for e in nodes if isinstance(e, ast.Attribute)}
        self._class_methods: dict[ast.ClassDef, dict[str, ast.FunctionDef]] = {}
        """As they were written, with those that each class inherits."""
        self._override_attributes(found, nodes)
        for node in found:
            self._add(node, ())

    def _override_attributes(self, classes: Sequence[ast.ClassDef], nodes: Sequence[ast.AST]) -> None:
        """A constant that subclasses give anew, and that is only read through objects, becomes a property."""
        plain = [
            each
            for each in classes
            if not each.decorator_list and not _NOT_PLAIN.intersection(map(last_name, each.bases))
        ]
        given = defaultdict[str, list[tuple[ast.ClassDef, ast.stmt, ast.expr | None]]](list)
        for home, statement in ((each, one) for each in plain for one in each.body):
            match statement:
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                    given[name].append((home, statement, value))
        for name, places in given.items():
            owners = {home.name for home, _, _ in places}
            is_overridden = any(last_name(base) in owners for home, _, _ in places for base in home.bases)
            values = [each for _, _, value in places if value for each in descendants(value)]
            is_stable = all(
                not isinstance(each, ast.Call) and (not isinstance(each, ast.Name) or each.id not in given)
                for each in values
            )
            if not is_overridden or not is_stable or self._is_changed(name, nodes):
                continue
            for home, statement, value in places:
                body = f"return {ast.unparse(value)}" if value else f"raise NotImplementedError({name!r})"
                made = placed(ast.parse(f"@property\ndef {name}(self): {body}").body[0], statement)
                home.body[home.body.index(statement)] = made
                self.implicit.add(made)

    def _is_changed(self, name: str, nodes: Sequence[ast.AST]) -> bool:
        """Or read through a class."""
        classes = {*self._by_name, *(() if ("self", name) in self._qualified else ["cls"])}
        for node in nodes:
            match node:
                case ast.Attribute(whole, attribute, context) if attribute == name:
                    if not isinstance(context, ast.Load) or last_name(whole) in classes:
                        return True
                case ast.Subscript(whole, _, ast.Store() | ast.Del()) if last_name(whole) == name:
                    return True
                case ast.Attribute(ast.Attribute(_, attribute), method) if (
                    attribute == name and method in CHANGING
                ):
                    return True
        return False

    def _hoisted(self, node: ast.stmt, module: ast.Module) -> list[ast.stmt]:
        nested = (
            [each for each in node.body if isinstance(each, ast.ClassDef)]
            if isinstance(node, ast.ClassDef)
            else []
        )
        if isinstance(node, ast.ClassDef) and nested:
            node.body = [each for each in node.body if each not in nested]
            _Unqualified({each.name for each in nested}).visit(module)
        return [*(made for each in nested for made in self._hoisted(each, module)), node]

    def _add(self, node: ast.ClassDef, below: tuple[ast.ClassDef, ...]) -> None:
        if node in self.classes or node in below:
            return
        bases = [
            found for each in node.bases if (found := self._by_name.get(last_name(each))) not in (None, node)
        ]
        for base in filter(None, bases):
            self._add(base, (*below, node))
        self.classes.append(node)
        self._inherit_class_methods(node, list(filter(None, bases)))
        for method in functions_of(node):
            if "classmethod" in map(last_name, method.decorator_list) and method.args.args:
                name = method.args.args.pop(0).arg
                for use in (
                    one for one in descendants(method) if isinstance(one, ast.Name) and one.id == name
                ):
                    use.id = node.name
                    self.receivers.add(use)
        node.body = [made for each in node.body for made in self._properties(each) or [each]]
        cache_properties(node)
        stated = set(node.body)
        if "Enum" in map(last_name, node.bases):
            self.spent += look_up_values(node)
        hold_contents(node)
        node.body = [second_name(each, node) or each for each in node.body]
        node.body += mixed_in(node, self._mentioned)
        self.implicit.update(each for each in node.body if each not in stated)
        if (own := _constructor(node)) and _is_error(node):
            call_base_first(own)
            node.body += (helpers := message_method(node, own))
            self.implicit.update(helpers)
            is_plain = all(_constructor(each) in self.implicit for each in bases if each)
            self.with_message.update([node.name] if is_plain and give_message(node, own) else [])
        if any(getattr(each, "name", "") == "__next__" for each in node.body):
            _pull_from_next(node)
        inherited = next(filter(None, (_constructor(each) for each in bases if each)), None)
        parent = next((self.records[each] for each in bases if each in self.records), None)
        record = self._record(node, parent)
        if record and record.is_tuple:
            new_as_init(node, record.fields)
        if _constructor(node) is None and not set(ENUMERATIONS).intersection(map(last_name, node.bases)):
            made = _from_fields(node, record, parent) if record else _passing_on(node, inherited)
            node.body.append(placed(made, node))
            self.implicit.add(made)

    def _inherit_class_methods(self, node: ast.ClassDef, bases: Sequence[ast.ClassDef]) -> None:
        """One that is called through a subclass has that for its `cls`, and so needs a copy there."""
        own = {bound_name(each): each for each in node.body}
        inherited = {
            k: v for base in bases for k, v in self._class_methods.get(base, {}).items() if k not in own
        }
        for name, method in inherited.items():
            if (node.name, name) in self._qualified:
                node.body.append(placed(deepcopy(method), node))
                self.implicit.add(node.body[-1])
        methods = (each for each in own.values() if isinstance(each, ast.FunctionDef))
        self._class_methods[node] = inherited | {
            each.name: deepcopy(each)
            for each in methods
            if "classmethod" in map(last_name, each.decorator_list)
        }

    def _properties(self, node: ast.stmt) -> list[ast.stmt]:
        """For `name = property(getter, setter)`."""
        match node:
            case ast.Assign([ast.Name(name)], ast.Call(ast.Name("property"), [ast.Name(getter), *rest], [])):
                codes = [f"@property\ndef {name}(self): return self.{getter}()"]
                codes += [
                    f"@{name}.setter\ndef {name}(self, value): self.{each.id}(value)"
                    for each in rest[:1]
                    if isinstance(each, ast.Name)
                ]
                made = [placed(ast.parse(each).body[0], node) for each in codes]
                self.implicit.update(made)
                return made
        return []

    def _record(self, node: ast.ClassDef, parent: Record | None) -> Record | None:
        marks = [each for each in node.decorator_list if last_name(each) == "dataclass"]
        is_tuple = "NamedTuple" in map(last_name, node.bases)
        if not marks and not is_tuple:
            return None
        given = {
            e.arg: getattr(e.value, "value", False) is True for m in marks for e in getattr(m, "keywords", ())
        }
        record = Record(
            dict(parent.fields) if parent else {},
            {"eq": True, "frozen": is_tuple, "order": is_tuple, **given},
            is_tuple,
        )
        for each in node.body:
            if (
                isinstance(each, ast.AnnAssign)
                and isinstance(each.target, ast.Name)
                and last_name(each.annotation) != "ClassVar"
            ):
                record.fields[each.target.id], each.value = (each.annotation, each.value), None
        return self.records.setdefault(node, record)


def _pull_from_next(node: ast.ClassDef) -> None:
    """An `__iter__` that returns its own object becomes a generator of what `__next__` gives."""
    for method in (
        each for each in node.body if isinstance(each, ast.FunctionDef) and each.name == "__iter__"
    ):
        if method.args.args and ast.unparse(last := method.body[-1]) == f"return {method.args.args[0].arg}":
            code = _PULL.format(method.args.args[0].arg)
            method.body[-1], method.returns = placed(ast.parse(code).body[0], last), None


def _is_error(node: ast.ClassDef) -> bool:
    return any(last_name(each).endswith(("Error", "Exception", "Warning")) for each in node.bases)


def _constructor(node: ast.ClassDef) -> ast.FunctionDef | None:
    return next(
        (each for each in node.body if isinstance(each, ast.FunctionDef) and each.name == "__init__"), None
    )


def _function(parameters: str, lines: Sequence[str]) -> ast.FunctionDef:
    made = ast.parse(f"def __init__(self, {parameters}):\n " + "\n ".join(lines or ["pass"])).body[0]
    assert isinstance(made, ast.FunctionDef)
    return made


def _passing_on(node: ast.ClassDef, inherited: ast.FunctionDef | None) -> ast.FunctionDef:
    if inherited is None:
        is_error = _is_error(node)
        return (
            _function('message: str = ""', ["super().__init__(message)"]) if is_error else _function("", [])
        )
    made = _function("", [f"super().__init__({', '.join(each.arg for each in inherited.args.args[1:])})"])
    made.args.args += deepcopy(inherited.args.args[1:])
    made.args.defaults = deepcopy(inherited.args.defaults)
    return made


def _from_fields(node: ast.ClassDef, record: Record, parent: Record | None) -> ast.FunctionDef:
    parameters, lines = [], [f"super().__init__({', '.join(parent.fields)})"] if parent else []
    for name, (annotation, default) in record.fields.items():
        options = (
            {e.arg: ast.unparse(e.value) for e in default.keywords}
            if isinstance(default, ast.Call) and last_name(default) == "field"
            else None
        )
        value = default and ast.unparse(default)
        if options is not None:
            value = options.get("default") or (
                f"({options['default_factory']})()" if "default_factory" in options else None
            )
            value = (
                value and value.removeprefix("(lambda: ").removesuffix(")()")
                if "lambda" in (value or "")
                else value
            )
        is_given = not options or options.get("init") != "False"
        parameters += [f"{name}: {ast.unparse(annotation)}" + f" = {value}" * bool(value)] * is_given
        if (is_given or value) and not (parent and name in parent.fields):
            lines.append(f"self.{name} = {name if is_given else value}")
    lines += ["self.__post_init__()"] * any(
        getattr(each, "name", "") == "__post_init__" for each in node.body
    )
    try:
        return _function(", ".join(parameters), lines)
    except SyntaxError:  # A field without a default follows one with.
        return _function("*arguments", [])


def _as_class(node: ast.stmt) -> ast.stmt:
    match node:
        case ast.ClassDef(name, [ast.Call() as base]):
            record = _as_class(ast.copy_location(ast.Assign([ast.Name(name, ast.Store())], base), node))
            if isinstance(record, ast.ClassDef):
                node.bases, node.body = record.bases, node.body + record.body
        case ast.Assign([ast.Name(name)], ast.Call(_, [_, listed], []) as call) if (
            last_name(call) == "namedtuple"
        ):
            words = [getattr(each, "value", "") for each in getattr(listed, "elts", [listed])]
            fields = " ".join(map(str, words)).replace(",", " ").split()
            if fields and all(each.isidentifier() and not iskeyword(each) for each in fields):
                made = ast.parse(
                    f"class {name}(NamedTuple):\n " + "\n ".join(f"{each}: Any" for each in fields)
                ).body[0]
                for each in descendants(made):
                    ast.copy_location(each, node)
                return made
    return node


class _Unqualified(ast.NodeTransformer):
    def __init__(self, names: set[str]) -> None:
        self._names = names

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        is_class = node.attr in self._names and isinstance(node.value, ast.Name)
        return (
            ast.copy_location(ast.Name(node.attr, node.ctx), node) if is_class else self.generic_visit(node)
        )
