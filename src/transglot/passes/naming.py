"""Names that the target allows. One that a person chose is changed only if it must be."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import count

from transglot.ir import nodes as n
from transglot.ir.classes import all_fields, by_home, families
from transglot.ir.nodes import Named
from transglot.ir.places import bound_by
from transglot.ir.refusal import Place
from transglot.ir.traversal import bodies, expressions, operands, variables, walk, with_nested

Scopes = Callable[[Place], object]
"""Names must differ only where their places give the same."""
_COUNTERS = ("i", "j", "k")


def globals_of(holder: n.Function) -> list[n.Variable]:
    return [each.variable for each in holder.body if isinstance(each, n.Declare) and each.variable.is_global]


def _choices(name: str, is_temporary: bool) -> Iterator[str]:
    yield from _COUNTERS if is_temporary and name == "i" else (name,)
    yield from (f"{name}{'_' * name[-1].isdigit()}{number}" for number in count(2))


class Namer:
    def __init__(self, reserved: Collection[str], join_words: Callable[[list[str]], str]) -> None:
        self._reserved, self._join_words = reserved, join_words

    def joined(self, words: str) -> str:
        return self._join_words(words.split())

    def _usable(self, name: str, is_temporary: bool = False) -> str:
        name = self.joined(name) if is_temporary or " " in name else name.replace("$", "_")
        return name + "_" * (name in self._reserved)

    def name_top_level(self, module: n.Module, reserved: Collection[str], scope_of: Scopes) -> None:
        """`reserved` are further names that the target keeps from all that is outside a class."""
        scopes = defaultdict[object, list[Named]](list)
        for each in module.classes:
            scopes[scope_of(each.place)].append(each)
        for function in module.functions:
            if function.role is n.Role.FUNCTION and not function.home:
                scopes[scope_of(function.place)].append(function)
            elif function.role is n.Role.GLOBALS:
                scopes[scope_of(function.place)] += (v for v in globals_of(function) if not v.home)
        for everyone in scopes.values():
            self._name_all(everyone, reserved, lambda each: module.file_of(each.place).output)

    def name_members(self, module: n.Module, reserved: Collection[str], of_fields: bool) -> None:
        """Unless a target keeps the names `of_fields` apart from those of methods, a field gives way."""
        members, family = by_home(module.functions), families(module.classes)
        for homes in {id(each): each for each in family.values()}.values():
            functions = [each for home in homes for each in members[home]]
            methods = [each for each in functions if each.role is n.Role.FUNCTION]
            self._name_all([each for each in methods if not each.special], reserved, lambda _: "")
            for each in methods:
                each.name = (
                    each.home.name
                    if each.is_constructor and each.home and "_" not in each.name[:1]
                    else each.name
                )
            for home in homes:
                taken = set() if of_fields else {each.name for each in methods} | {home.name}
                taken |= {each.name for base in home.bases for each in all_fields(base.of)}
                statics = (
                    v for each in members[home] if each.role is n.Role.GLOBALS for v in globals_of(each)
                )
                self._name_all([*home.fields, *statics, *(home.constants or ())], taken, lambda _: "")

    def _name_all(
        self, everyone: Sequence[Named], reserved: Collection[str], origin: Callable[[n.Function], str]
    ) -> None:
        """Functions of one name and `origin` are overloads, and stay so."""
        chosen = {each.name for each in everyone if not getattr(each, "owner", None)}
        taken: dict[str, object] = {}
        for each in sorted(everyone, key=lambda each: isinstance(each, n.Variable)):
            is_made = isinstance(each, n.Function) and each.owner is not None
            group = (origin(each), each.name) if isinstance(each, n.Function) and not is_made else each
            name = self._usable(each.name, isinstance(each, n.Variable) and each.is_temporary)
            name += "_" * (name in reserved)
            for choice in _choices(name, False) if is_made else (name + "_" * more for more in count()):
                is_anothers = choice in chosen and (is_made or choice != each.name)
                if not is_anothers and choice not in reserved and taken.setdefault(choice, group) == group:
                    each.name = choice
                    break

    def name_locals(self, function: n.Function, avoided: Collection[str] = ()) -> None:
        """No variable hides another, nor anything that the function takes from outside, such as `avoided`."""
        nodes = walk(function.body)
        everyone = [*function.parameters, *(node for node in nodes if isinstance(node, n.Variable))]
        everyone = [each for each in everyone if not each.home]  # A writer can qualify a member.
        outside = {variable.name for variable in everyone if variable.is_global} | set(avoided)
        nested: set[str] = set()
        for each in with_nested([function])[1:]:
            each.name = next(name for name in _choices(each.name, False) if name not in nested)
            nested.add(each.name)
        outside |= nested
        chosen = {variable.name for variable in everyone if not variable.is_temporary}
        named = {function.this}
        outside.update(each.name for each in named if each)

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
    """The name of every class, function and variable."""
    names = {each.name for each in list[Named]((*module.functions, *module.classes, *module.fields()))}
    return names | {v.name for f in module.functions for v in (*f.parameters, *variables(f.body))}
