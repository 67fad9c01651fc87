"""Deep copies that go through references to objects too, as Python's do."""

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import call
from transglot.ir.classes import all_fields, families, member_function
from transglot.ir.places import kept
from transglot.ir.refusal import Place, Refusal
from transglot.ir.traversal import calls, rewrite
from transglot.passes import for_each_function
from transglot.passes.copies import copy_of_levels
from transglot.passes.objects import classes_in


def clone_objects(module: n.Module) -> None:
    cloner = _Cloner(module)
    for_each_function(module, cloner)
    module.functions += cloner.methods.values()


def _holds_changeable(type_: t.Type) -> bool:
    return any(isinstance(level, t.Container | t.ObjectOf) for level in t.nested_types(type_))


class _Cloner:
    def __init__(self, module: n.Module) -> None:
        self.methods: dict[n.Class, n.Function] = {}
        self._family, self._open = families(module.classes), list[n.Class]()

    def __call__(self, function: n.Function) -> None:
        if any(map(self._is_due, calls(function.body))):
            self._open.clear()
            rewrite(
                function.body,
                lambda e: self._copy(e.args[0]) if isinstance(e, n.Call) and self._is_due(e) else e,
            )

    @staticmethod
    def _is_due(expr: n.Call) -> bool:
        return expr.op == "deep_copy" and any(each.constants is None for each in classes_in(expr.type))

    def _copy(self, source: n.Expr) -> n.Expr:
        return copy_of_levels(source, _holds_changeable, self._of_object)

    def _of_object(self, source: n.Expr, home: n.Class) -> n.Expr:
        if home in self._open or len(self._family[home]) > 1 or home.type_parameters:
            raise Refusal(f"a deep copy of `{home.name}`, which has relatives or may lead back to itself")
        if home not in self.methods:
            self._open.append(home)
            method = member_function(home, "deep copy", Place(home.last_line, 0))
            this = method.parameters[0]
            made = kept(call("object.copy", this), method.body, "made")
            for field in (each for each in all_fields(home) if _holds_changeable(each.type)):
                method.body.append(n.Assign(n.Member(made, field), self._copy(n.Member(this, field))))
            method.body.append(n.Return(made))
            method.result, method.is_implicit = this.type, True
            self.methods[self._open.pop()] = method
        return n.Invoke(self.methods[home], (source,))
