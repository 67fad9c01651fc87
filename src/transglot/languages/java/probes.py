"""Making Java methods report which way they went, and whether their arithmetic wrapped around."""

from tree_sitter import Node

from transglot.languages.brace_edits import Edit
from transglot.languages.brace_probes import Prober, is_constant, operator_of
from transglot.languages.harness import Probing
from transglot.syntax.trees import text_of, walk

_ARITHMETIC = {"+": "add", "-": "subtract", "*": "multiply"}
_MAY_BE_BOXED = {"identifier", "method_invocation", "array_access", "field_access"}
_SIDE_EFFECTS = {"method_invocation", "update_expression", "assignment_expression"}


class JavaProber(Prober):
    hit = "transglot.Probe.hit"
    no_code = "throw new AbstractMethodError();"
    each_loop = "enhanced_for_statement"

    def can_wrap(self, condition: Node) -> bool:
        return not any(
            node.type == "instanceof_expression" and node.child_by_field_name("name")
            for node in walk(condition)
        )

    def probe_more(self, node: Node) -> None:
        if node.type == "switch_block_statement_group":
            self.after([child for child in node.children if child.type == ":"][-1], self.probe(node))
        elif node.type == "switch_rule":
            body = node.children[-1]
            switch = node.parent.parent if node.parent else None
            yields = body.type == "expression_statement" and switch is not None and not _is_statement(switch)
            self.surround(body, f"{{ {self.probe(node)}; {'yield ' * yields}", " }")
        elif self.probing is Probing.FULL:
            self._watch_overflow(node)
            self._watch_identity(node)

    def _watch_identity(self, node: Node) -> None:
        """Whether `==` holds for two equal `Integer`s depends on a cache."""
        sides = {side: node.child_by_field_name(side) for side in ("left", "right")}
        operands = {side: each for side, each in sides.items() if each and each.type in _MAY_BE_BOXED}
        if operator_of(node) in ("==", "!=") and operands.keys() == sides.keys():
            for side, operand in operands.items():
                self.surround(operand, f"transglot.Probe.{side}(", ")")

    def _watch_overflow(self, node: Node) -> None:
        """Java wraps in silence, so `+`, `-` and `*` go through overloads that notice."""
        name = _ARITHMETIC.get(operator_of(node).removesuffix("="))
        left, sign, right = (node.child_by_field_name(field) for field in ("left", "operator", "right"))
        if not (name and left and sign and right) or is_constant(node):
            return
        if node.type == "binary_expression":
            self.surround(node, f"transglot.Probe.{name}(", ")")
            self.edits[self.file].append(Edit(sign.start_byte, sign.end_byte, ","))
        elif not any(part.type in _SIDE_EFFECTS for part in walk(left)) and "\n" not in text_of(left):
            self.surround(right, f"transglot.Probe.{name}Operand({text_of(left)}, ", ")")


def _is_statement(switch: Node) -> bool:
    holder = switch.parent
    return (
        holder is not None
        and holder.type not in ("return_statement", "yield_statement")
        and (holder.type.endswith(("block", "_statement", "_statement_group")))
    )
