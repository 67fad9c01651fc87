"""Names that the target allows. One that a person chose is changed only if it must be."""

from collections.abc import Callable, Collection, Iterator
from itertools import count

from transglot.ir import nodes as n
from transglot.ir.traversal import bodies, expressions, operands, variables, walk, with_nested
from transglot.passes.declarations import bound_by

_COUNTERS = ("i", "j", "k")


def _choices(name: str, is_temporary: bool) -> Iterator[str]:
    yield from _COUNTERS if is_temporary and name == "i" else (name,)
    yield from (f"{name}{'_' * name[-1].isdigit()}{number}" for number in count(2))


class Namer:
    def __init__(self, reserved: Collection[str], join_words: Callable[[list[str]], str]) -> None:
        self._reserved, self._join_words = reserved, join_words

    def joined(self, words: str) -> str:
        return self._join_words(words.split())

    def _usable(self, name: str, is_temporary: bool = False) -> str:
        name = self.joined(name) if is_temporary else name.replace("$", "_")
        return name + "_" * (name in self._reserved)

    def name_top_level(self, module: n.Module, reserved: Collection[str]) -> None:
        """`reserved` are further names that the target keeps from functions and globals."""
        own = {function.name for function in module.functions if function.owner is None}
        taken: set[str] = set()
        for function in module.functions:
            if function.role is n.Role.FUNCTION:
                name = self._usable(function.name)
                name += "_" * (name in reserved)
                while name != function.name and name in own:
                    name += "_"
                if function.owner:
                    name = next(
                        each for each in _choices(name, False) if each not in taken and each not in own
                    )
                function.name = name
                taken.add(name)
        declared = (
            node
            for f in module.functions
            if f.role is n.Role.GLOBALS
            for node in f.body
            if isinstance(node, n.Declare)
        )
        for variable in (each.variable for each in declared if each.variable.is_global):
            variable.name = self._usable(variable.name, variable.is_temporary)
            while variable.name in taken or variable.name in reserved:
                variable.name += "_"
            taken.add(variable.name)

    def name_locals(self, function: n.Function, avoided: Collection[str] = ()) -> None:
        """No variable hides another, nor anything that the function takes from outside, such as `avoided`."""
        nodes = walk(function.body)
        everyone = [*function.parameters, *(node for node in nodes if isinstance(node, n.Variable))]
        outside = {variable.name for variable in everyone if variable.is_global} | set(avoided)
        outside |= {each.name for each in with_nested([function])[1:]}
        chosen = {variable.name for variable in everyone if not variable.is_temporary}
        named: set[n.Variable] = set()

        def declare(variable: n.Variable, scope: set[str]) -> None:
            if variable not in named and not variable.is_global:
                named.add(variable)
                wish = self._usable(variable.name, variable.is_temporary)
                wish += "_" * (wish in outside)
                for name in _choices(wish, variable.is_temporary):
                    is_own = name == variable.name and not variable.is_temporary
                    if name not in scope and name not in outside and (is_own or name not in chosen):
                        variable.name = name
                        break
            scope.add(variable.name)

        def in_expression(expr: n.Expr, scope: set[str]) -> None:
            if isinstance(expr, n.Lambda | n.Comprehension | n.Block):
                scope = set(scope)
                for variable in bound_by(expr):
                    declare(variable, scope)
                if isinstance(expr, n.Block):
                    in_body(expr.body, scope)
            for operand in operands(expr):
                in_expression(operand, scope)

        def in_body(body: n.Body, scope: set[str]) -> None:
            for statement in body:
                inner = scope if isinstance(statement, n.Declare) else set(scope)
                if isinstance(statement, n.Try):
                    for handler in statement.handlers:
                        declare(handler.variable, own := set(scope))
                        in_body(handler.body, own)
                    in_body(statement.body, set(scope))
                    in_body(statement.cleanup, set(scope))
                    continue
                for variable in bound_by(statement):
                    declare(variable, inner)
                if isinstance(statement, n.Loop):
                    in_body(statement.start, inner)
                for expr in expressions(statement):
                    in_expression(expr, inner)
                for each in bodies(statement):
                    in_body(each, set(inner))

        scope: set[str] = set()
        bound = {variable for node in nodes for variable in bound_by(node)}
        for variable in (*function.parameters, *(each for each in everyone if each not in bound)):
            declare(variable, scope)
        in_body(function.body, scope)


def words_of(module: n.Module) -> set[str]:
    """The name of every function and variable."""
    names = {function.name for function in module.functions}
    return names | {v.name for f in module.functions for v in (*f.parameters, *variables(f.body))}
