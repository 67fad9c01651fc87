"""Iterators that C++'s functions take and return.

Those that one takes become indices or keys, after one more parameter for their container. One that it returns
is an index or key too, and each call knows into what.
"""

import re
from collections.abc import Mapping, Sequence

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import Operand, forced
from transglot.ir.classes import all_fields
from transglot.ir.constants import integer
from transglot.ir.places import is_pure, temporary, variable_of
from transglot.ir.refusal import Mismatch, Refusal
from transglot.ir.traversal import code_of, variables
from transglot.ir.types import Type
from transglot.languages.cpp.reader.pointers import invoked, pointer
from transglot.languages.cpp.reader.spelling import STEPS, says
from transglot.languages.cpp.reader.statements import CppStatements
from transglot.languages.cpp.reader.types import Cursor, Declared
from transglot.languages.reading.brace_files import Phase
from transglot.syntax.trees import text_of

_ENDS = re.compile(r"(?i)end|last|limit|stop")
_RANGING = "string|assign|append|find|find_if|copy|equal|count|count_if|all_of|any_of|distance"


class Cursors(CppStatements):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.cursors: dict[n.Variable, n.Expr] = {}
        """The parameters that are iterators, each with its container."""
        self.cursor_results: dict[n.Function, n.Call | None] = {}
        """The functions that return an iterator, each with one that it returns once that is known."""

    def container_of(
        self, at: int, declared: Sequence[Declared], function: n.Function, node: Node
    ) -> n.Expr | None:
        """That into which a parameter leads, if it is an iterator or one of a pair of pointers."""
        found, previous = declared[at], function.parameters[-1] if at else None
        if at and previous in self.cursors and previous and _continues(declared[: at + 1], node):
            return self.cursors[previous]
        is_first = at + 1 < len(declared) and _continues(declared[at : at + 2], node)
        if not isinstance(found.type, Cursor) and not is_first:
            return None
        type_ = found.type.whole if isinstance(found.type, Cursor) else found.type
        if type_ is None:
            raise Refusal("a parameter that is an iterator of an unknown container")
        fields = [each for each in all_fields(function.home) if each.type == type_] if function.home else []
        if len(fields) == 1 and not is_first and function.is_method and function.this:
            return n.Member(function.this, fields[0])
        whole = temporary("text" if type_ == t.STR else "items", type_)
        if type_ == t.STR and isinstance(found.type, Cursor):
            whole.passing = n.Passing.REFERENCE
        function.parameters.append(whole)
        self.shared.add(whole)
        return whole

    def returned_place(self, position: n.Call) -> n.Expr:
        first = self.cursor_results[self.function] = self.cursor_results.get(self.function) or position
        is_known_outside = all(
            each.is_global or each in self.function.parameters for each in variables(position.args[0])
        )
        if (
            position.op == "address"
            or (first.op, first.args[0]) != (position.op, position.args[0])
            or not is_known_outside
        ):
            raise Refusal("returning an iterator that its caller cannot tell the container of")
        return position.args[1]

    def invoke_among(
        self,
        functions: Sequence[n.Function],
        operands: Sequence[Operand],
        whole: n.Expr | None = None,
        given: Mapping[Type, Type] | None = None,
    ) -> n.Expr:
        ranging = [each for each in functions if not self.cursors.keys().isdisjoint(each.parameters)]
        problem = None
        for function in ranging:
            try:
                indices = self._with_containers(function, operands, whole)
                return self._as_iterator(super().invoke_among([function], indices, whole, given))
            except Mismatch as mismatch:
                problem = mismatch
        if problem and len(ranging) == len(functions):
            raise problem
        others = [each for each in functions if each not in ranging]
        return self._as_iterator(super().invoke_among(others, operands, whole, given))

    def _with_containers(
        self, function: n.Function, operands: Sequence[Operand], whole: n.Expr | None
    ) -> list[Operand]:
        args, waiting, starts = list[Operand](), list(operands), dict[n.Variable | None, n.Call]()
        added = {variable_of(self.cursors[each]) for each in function.parameters if each in self.cursors}
        for parameter in function.stated:
            if not waiting:
                break
            if parameter in added:
                starts[parameter] = self.position(forced(waiting[0]))
                args.append(starts[parameter].args[0])
            elif (container := self.cursors.get(parameter)) is None:
                args.append(waiting.pop(0))
            else:
                at = self.position(forced(waiting.pop(0)))
                if isinstance(container, n.Member) and container.field.home:
                    own = n.Member(whole or self.receiver(container.field.home), container.field)
                    starts[container.field] = pointer(at.op, own, at.args[-1])
                args.append(self._index_in(starts[variable_of(container)], at))
        return args + waiting

    def _index_in(self, start: n.Call, at: n.Call) -> n.Expr:
        if at.op not in ("position", "position.keyed") or not is_pure(at.args[0]):
            raise Mismatch("this iterator as an argument")
        if at.args[0] == start.args[0]:
            return at.args[1]
        if isinstance(at.args[0], n.Literal):
            raise Mismatch("a range between two texts")
        return self.operator("-", at, pointer("position", start.args[0], integer(0)))

    def _as_iterator(self, made: n.Expr) -> n.Expr:
        if (invoke := invoked(made)) is None or (function := invoke.function) not in self.cursor_results:
            return made
        self.read_now(function, Phase.FUNCTIONS)
        if (model := self.cursor_results[function]) is None or function.refusal or function.overriders:
            raise Refusal(f"`{function.name}`, which could not be translated")
        whole = self.seen_by(invoke, model.args[0])
        if not is_pure(whole):
            raise Refusal("an iterator into a temporary")
        match code_of(function.body):
            case [n.Return(index)] if index and not function.stated and is_pure(index):  # such as `begin()`
                made = self.seen_by(invoke, index)
        return pointer(model.op, whole, made)


def _continues(parameters: Sequence[Declared], function: Node) -> bool:
    """Whether the last of these is the end of a range that the one before it starts, or lies within."""
    *_, first, last = parameters
    names = text_of(first.name), text_of(last.name)
    if first.type != last.type or getattr(first.type, "whole", None) != getattr(last.type, "whole", None):
        return False
    is_read = says(r"(?<![\w)\]])\s*\*\s*NAME|NAME\s*(\[|->)", names[1], function)
    is_compared = says(rf"\b{names[0]}\s*([<>=!]=|[<>])\s*NAME|NAME\s*-\s*{names[0]}\b", names[1], function)
    if isinstance(first.type, Cursor):
        return is_compared or not (is_read or _ENDS.search(names[0]))
    is_end = bool(
        _ENDS.search(names[1])
        and not _ENDS.search(names[0])
        and not says(r"NAME\s*=[^=]", names[1], function)
    )
    if first.type == t.STR:  # Two texts may well be called `first` and `last`.
        bounds = rf"\w\s*([<>=!]=|[<>])\s*NAME|NAME\s*-\s*\w|\b({_RANGING})\s*\(\s*{names[0]}\s*,\s*NAME"
        is_end = is_end and says(bounds, names[1], function)
    is_ordered = is_compared and not says(rf"\b{names[0]}\s*[=!]=\s*NAME", names[1], function)
    is_stepped = is_compared and says(STEPS, names[0], function) and not says(STEPS, names[1], function)
    return first.is_pointer and last.is_pointer and bool(is_ordered or is_stepped or (is_end and not is_read))
