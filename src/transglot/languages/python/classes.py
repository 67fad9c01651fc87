"""What the checker needs to know of a Python class in order to build its objects."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from typing import TypeGuard

from transglot.languages.outline import Class, Field, Part, Signature
from transglot.languages.python.signatures import SignatureReader, is_decorated

_ENUMS = {"Enum", "IntEnum", "StrEnum", "Flag", "IntFlag"}
_SETTING_UP = ("__init__", "__post_init__")
_ORDERINGS = ("__lt__", "__le__", "__gt__", "__ge__")


def read_class(node: ast.ClassDef, path: str, part: Part, reader: SignatureReader) -> Class:
    bases, methods = bases_of(node), [each for each in node.body if isinstance(each, ast.FunctionDef)]
    if _ENUMS.intersection(bases):
        names = tuple(name for name, _ in class_variables(node) if not name.startswith("_"))
        return Class(node.name, path, part, constants=names, can_be_made=False)
    decorators = " ".join(map(ast.unparse, node.decorator_list))
    is_record = "dataclass" in decorators or "NamedTuple" in bases
    is_frozen = "frozen=True" in decorators or "NamedTuple" in bases
    declared = [reader.field(node, each) for each in node.body if is_record and _is_component(each)]
    assigned = [(method, store) for method in methods for store in _stores(method)]
    managed = {store.attr for method, store in assigned if method.name not in _SETTING_UP}
    fields = {parameter.name: parameter for parameter in declared}
    for _, store in assigned:
        fields.setdefault(store.attr, reader.attribute(node, store.attr))
    initialised = [each for each in declared if "init=False" not in each.default]
    has_own = any(method.name == "__init__" for method in methods)
    implied = ["__eq__"] * is_record + [*_ORDERINGS] * ("order" in decorators)
    return Class(
        node.name,
        path,
        part,
        bases=bases,
        fields=tuple(
            Field(replace(each, default=""), not name.startswith("_"), not is_frozen, name in managed)
            for name, each in fields.items()
        ),
        abstract_methods=frozenset(method.name for method in methods if is_abstract(method)),
        can_be_made="Protocol" not in bases,
        implicit_constructors=(Signature(tuple(initialised)),) * (not has_own),
        inherits_constructors=not has_own,
        implicit_methods=dict.fromkeys(implied, 1) | dict.fromkeys(["__repr__", "__hash__"] * is_record, 0),
    )


def bases_of(node: ast.ClassDef) -> tuple[str, ...]:
    names = (ast.unparse(base).partition("[")[0].rpartition(".")[2] for base in node.bases)
    return tuple(name for name in names if name != "object")


def class_variables(node: ast.ClassDef) -> Iterator[tuple[str, ast.expr]]:
    for statement in node.body:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                yield name, value


def is_abstract(method: ast.FunctionDef) -> bool:
    last = method.body[-1]
    only_refuses = isinstance(last, ast.Raise) and ast.unparse(last).startswith("raise NotImplementedError")
    is_bare = all(
        isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant) for each in method.body[:-1]
    )
    return is_decorated(method, "abstractmethod", "abc.abstractmethod") or (only_refuses and is_bare)


def is_plain(node: ast.ClassDef, is_extended: bool) -> bool:
    """Whether a class only holds methods, so that one new object is as good as another."""
    has_fields = any(True for each in node.body for _ in _stores(each)) or any(
        isinstance(each, ast.AnnAssign) and not each.value for each in node.body
    )
    has_hooks = any(
        each.name.endswith("__") or is_decorated(each, "property")
        for each in node.body
        if isinstance(each, ast.FunctionDef)
    )
    return not (has_fields or has_hooks or bases_of(node) or node.decorator_list or is_extended)


def _stores(statement: ast.stmt) -> Iterator[ast.Attribute]:
    if isinstance(statement, ast.FunctionDef):
        for node in ast.walk(statement):
            if (
                isinstance(node, ast.Attribute)
                and isinstance(node.ctx, ast.Store)
                and ast.unparse(node.value) == "self"
            ):
                yield node


def _is_component(statement: ast.stmt) -> TypeGuard[ast.AnnAssign]:
    return isinstance(statement, ast.AnnAssign) and "ClassVar" not in ast.unparse(statement.annotation)
