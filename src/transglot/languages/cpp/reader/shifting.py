"""An iterator into a `list` or `multiset` stays with its item, so its index follows each change."""

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import NEUTRAL, Operand, as_statements
from transglot.ir.constants import integer, offset
from transglot.ir.places import kept
from transglot.ir.traversal import variables
from transglot.languages.cpp.reader.spelling import is_used_again
from transglot.languages.cpp.reader.text import Text

_STEPS = {
    "list.insert": 1, "list.push_front": 1, "list.append": 1,
    "list.pop_at": -1, "list.pop_front": -1, "list.pop": -1,
}  # fmt: skip


class Shifting(Text):
    def call(self, op: str, *operands: Operand, result: t.Type | None = None) -> n.Expr:
        made = super().call(op, *operands, result=result)
        if (
            op not in _STEPS
            or not isinstance(made, n.Call)
            or not (cursors := self._cursors_in(made.args[0]))
        ):
            return made
        before, step, at = n.Body(), _STEPS[op], _place_of_change(made)
        # One that says where is given anew from the result, or is spent by an erasure.
        is_spent = step < 0 and isinstance(at, n.Variable | n.Update)
        cursors = [e for e in cursors if not ((self.is_value_used or is_spent) and e in variables(at))]
        if not cursors:
            return made
        if not isinstance(at, n.Literal) and cursors != [at]:
            at = kept(at, before, "index")
            made = (
                n.Call(op, (made.args[0], at, *made.args[2:]), made.type)
                if op.endswith(("insert", "at"))
                else made
            )
        before += as_statements(made)
        for each in cursors:
            move: n.Body = [n.Assign(each, offset(each, step))]
            is_sure = step > 0 and at in (each, integer(0))
            before += move if is_sure else [n.If(NEUTRAL.call("ge" if step > 0 else "gt", each, at), move)]
        return n.Block(before, n.NOTHING)

    def _cursors_in(self, whole: n.Expr) -> list[n.Variable]:
        kind = getattr(whole.type, "kind", None)
        if kind is not t.Kind.SORTED and not (kind is t.Kind.DEQUE and self.found_in_code(r"\b(list)\s*<")):
            return []
        statement = None if self.is_value_used else self.unused
        return [
            meaning.args[1]
            for scope in self.scopes[1:]
            for name, meaning in scope.items()
            if isinstance(meaning, n.Call) and meaning.op == "position" and meaning.args[0] == whole
            if isinstance(meaning.args[1], n.Variable)
            and (statement is None or is_used_again(name, statement))
        ]


def _place_of_change(change: n.Call) -> n.Expr:
    if change.op in ("list.insert", "list.pop_at"):
        return change.args[1]
    size = NEUTRAL.call("len", change.args[0])
    return integer(0) if change.op.endswith("front") else offset(size, min(_STEPS[change.op], 0))
