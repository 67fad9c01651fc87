"""The types that Python's annotations name."""

import ast
from collections.abc import Callable

from transglot.ir import types as t
from transglot.ir.lattice import map_type, specialised, with_inner
from transglot.ir.types import Type
from transglot.languages.python.reader.binary import BYTES
from transglot.languages.python.reader.functions import PythonFunctionValues
from transglot.languages.python.reader.trees import last_name
from transglot.languages.python.reader.webs import Webs
from transglot.languages.python.signatures import SignatureReader


class _Annotations(SignatureReader):
    def __init__(self, module: ast.Module, own: Callable[[ast.expr], Type | None]) -> None:
        self._own = own
        super().__init__(module)

    def annotation(self, node: ast.expr | None, depth: int = 0) -> Type:
        return (node and self._own(node)) or super().annotation(node, depth)


class PythonAnnotations(PythonFunctionValues):
    def __init__(self, code: str, module: ast.Module, webs: Webs) -> None:
        super().__init__(code, module, webs)
        self.signatures = _Annotations(module, self._own_type)
        self.own_types: dict[str, Type] = {}
        """By name: the classes, and the type parameters of the class at hand."""

    def _own_type(self, node: ast.expr) -> Type | None:
        found = self.own_types.get(last_name(node)) if not isinstance(node, ast.Call) else None
        given = node.slice if isinstance(node, ast.Subscript) else None
        if not found and last_name(node) in ("Iterator", "Generator") and "yield" in self.code:
            return self.iterators.of(self.annotated(given.elts[0] if isinstance(given, ast.Tuple) else given))
        if not found and last_name(node) in BYTES:
            return BYTES[last_name(node)]
        if isinstance(given, ast.Tuple) and last_name(node) == "Callable":
            taken, result = given.elts[0], given.elts[-1]
            gives = t.VOID if ast.unparse(result) == "None" else self.annotated(result)
            return (
                t.FunctionOf(tuple(map(self.annotated, taken.elts)), gives)
                if isinstance(taken, ast.List)
                else None
            )
        if (
            isinstance(given, ast.Tuple)
            and last_name(node).lower() == "tuple"
            and ast.unparse(given).endswith("...)")
        ):
            return t.ListOf(self.annotated(given.elts[0]), kind=t.Kind.FROZEN)
        if given and last_name(node) in ("ClassVar", "Final"):
            return self.annotated(given)
        listed = (
            given.elts if isinstance(given, ast.Tuple) else [given] * len(t.inner_types(found or t.UNKNOWN))
        )
        return (
            found and with_inner(found, list(map(self.annotated, listed)))
            if found and t.inner_types(found)
            else found
        )

    def annotated(self, annotation: ast.expr | None) -> Type:
        return self.inferable(self.signatures.annotation(annotation))

    def inferable(self, declared: Type) -> Type:
        """What a declaration leaves open, or names in other terms, is left to inference."""

        def level(type_: Type) -> Type:
            if t.VOID in t.inner_types(type_) and not isinstance(type_, t.FunctionOf):
                return level(specialised(type_, {t.VOID: t.UNKNOWN}))
            if isinstance(type_, t.MapOf):
                return t.MapOf(type_.key, type_.value, t.Order.INSERTION)
            if isinstance(type_, t.Opaque):
                return self.own_types.get(type_.spelling) or BYTES.get(type_.spelling, t.UNKNOWN)
            return t.UNKNOWN if isinstance(type_, t.Dynamic) else type_

        return t.UNKNOWN if declared == t.VOID else map_type(declared, level)
