"""Containers that an object keeps, for a target in which the object would get a copy."""

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.classes import all_fields
from transglot.ir.lattice import required
from transglot.ir.places import holder_of, is_place, root_of, variable_of
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import calls, expressions, walk
from transglot.passes.effects import Effects
from transglot.passes.liveness import Liveness
from transglot.passes.objects import class_of
from transglot.passes.shares import held_in, is_shared_type, shares


def _bare(value: n.Expr) -> n.Expr:
    return _bare(value.args[0]) if isinstance(value, n.Call) and value.op in ("convert", "unwrap") else value


class KeptContainers:
    """Refuses a function that hands a container over to be kept, if either side could miss a change."""

    def __init__(self, module: n.Module, effects: Effects) -> None:
        self._effects, functions = effects, module.accepted()
        self._fields: dict[n.Variable, n.Variable] = {}
        """For a parameter, the field that keeps it."""
        self._as_items: set[n.Variable] = set()
        """The containers that keep a parameter among their items."""
        passed: list[tuple[n.Expr, n.Variable]] = []
        for function in functions:
            for node in walk(function.body):
                match node:
                    case n.Assign(n.Member(_, field), value) if isinstance(
                        required(field.type), t.Container | t.TypeParameter
                    ):
                        self._fields |= {
                            each: field for each in function.parameters if each in held_in(value)
                        }
                    case n.Evaluate() | n.Assign(n.Call()):
                        for (whole, _), (given, depth), _ in shares(node):
                            is_lasting = whole.is_global or whole in function.parameters
                            if is_lasting and given in function.parameters and not depth:
                                self._fields[given] = whole
                                self._as_items.add(whole)
                    case n.Invoke(callee, args):
                        own = zip(map(_bare, args), callee.parameters, strict=False)
                        passed += [
                            (arg, p) for arg, p in own if any(arg is each for each in function.parameters)
                        ]
        while more := {
            arg: self._fields[p]
            for arg, p in passed
            if isinstance(arg, n.Variable) and p in self._fields and arg not in self._fields
        }:
            self._fields |= more
        later = [s for each in functions if self._fields or module.classes for s in each.body]
        self._changed = {variable for variable, _ in effects.of(later).mutated} - self._as_items

    def __call__(self, function: n.Function) -> None:
        nodes = walk(function.body) if self._fields or self._changed else []
        for statement in (each for each in nodes if isinstance(each, n.Statement)):
            if isinstance(statement, n.Assign) and isinstance(statement.target, n.Member):
                self._require_one_holder(function, statement, _bare(statement.value), statement.target.field)
            for each in calls(expressions(statement)):
                if each.op == "object.copy" and (home := class_of(each.type)):
                    self._require_own_containers(function, statement, home)
            for made in (each for each in walk(expressions(statement)) if isinstance(each, n.Invoke)):
                for arg, parameter in zip(map(_bare, made.args), made.function.parameters, strict=False):
                    is_kept = parameter in self._fields and is_shared_type(arg.type)
                    if is_kept and is_place(arg) and (root := root_of(arg)):
                        self._require_unseen(function, statement, root[0], self._fields[parameter])
                        self._require_one_holder(function, statement, arg, self._fields[parameter])

    def _require_own_containers(self, function: n.Function, statement: n.Statement, home: n.Class) -> None:
        """A shallow copy shares those that the function does not go on to replace."""
        replaced = self._effects.of(function.body).rebound
        for field in all_fields(home):
            if is_shared_type(field.type) and field in self._changed - replaced and not field.is_shared:
                raise Refusal(f"a copy that shares `{field.name}`, which is then changed", statement.place)

    def _require_one_holder(
        self, function: n.Function, statement: n.Statement, source: n.Expr, field: n.Variable
    ) -> None:
        """A field that is changed may take a container over from a field or global, but not share it."""
        kept = variable_of(source)
        if not kept or not kept.is_global or not is_shared_type(source.type) or field in self._as_items:
            return
        is_twin = isinstance(statement, n.Assign) and holder_of(statement.target) is holder_of(source)
        if field not in self._changed and not (is_twin and kept in self._changed):
            return
        nodes = walk(function.body)
        is_replaced = any(
            isinstance(e, n.Assign) and e.target == source for e in nodes[nodes.index(statement) :]
        )
        holder = holder_of(source)
        is_spent = holder not in Liveness(function.body).after[statement] and any(
            isinstance(e, n.Declare) and e.variable is holder and e.value and not is_place(e.value)
            for e in nodes
        )
        if not is_replaced and not is_spent:
            raise Refusal(f"a field that shares `{kept.name}`, and is then changed", statement.place)

    def _require_unseen(
        self, function: n.Function, statement: n.Statement, source: n.Variable, field: n.Variable
    ) -> None:
        effects = self._effects
        will_change = Liveness(
            function.body, lambda parts: (v for v, _ in effects.of(parts).mutated if v in walk(parts))
        )
        is_read = not source.is_field and source in Liveness(function.body).after[statement]
        if source is not field and (
            source in will_change.after[statement] or (is_read and field in self._changed)
        ):
            raise Refusal(
                f"`{field.name}` and `{source.name}` share a container that is then changed", statement.place
            )
