"""Making Python functions report which way they went."""

import ast

from transglot.languages.harness import Probing

_HIT = "_checker_hit"


class Prober(ast.NodeTransformer):
    """Changes a tree in place. Probe 0 only counts a step."""

    def __init__(self, own: ast.AST, probing: Probing) -> None:
        self.branches: dict[int, int] = {}
        self._own = set(ast.walk(own))
        self._probing = probing
        self._conditions: set[ast.expr] = set()
        self.count = 0

    def generic_visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.If | ast.While | ast.IfExp) and isinstance(node.test, ast.Compare):
            self._conditions.add(node.test)
        elif isinstance(node, ast.comprehension):
            self._conditions.update(node.ifs)
        super().generic_visit(node)
        match node:
            case ast.While(test=ast.Constant()) | ast.FunctionDef():
                node.body.insert(0, ast.Expr(_hit(0)))
            case ast.If() | ast.While() | ast.IfExp() if not isinstance(node.test, ast.Constant):
                node.test = self._two_ways(node.test, node, node.lineno)
            case ast.For() | ast.ExceptHandler():
                node.body.insert(0, ast.Expr(self._probe(node, node.lineno)))
            case ast.match_case():
                node.body.insert(0, ast.Expr(self._probe(node, node.pattern.lineno)))
            case ast.comprehension():
                line = node.target.lineno
                node.ifs = [self._probe(node, line), *(self._two_ways(test, node, line) for test in node.ifs)]
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        is_guide = self._probing is Probing.FULL and node not in self._conditions
        return self._two_ways(node, None, 0) if is_guide else node

    def _two_ways(self, test: ast.expr, decision: ast.AST | None, line: int) -> ast.expr:
        return ast.IfExp(
            test, self._probe(decision, line), ast.UnaryOp(ast.Not(), self._probe(decision, line))
        )

    def _probe(self, decision: ast.AST | None, line: int) -> ast.expr:
        self.count += 1
        if decision in self._own:
            self.branches[self.count] = line
        return _hit(self.count)


def _hit(probe: int) -> ast.expr:
    return ast.Call(ast.Name(_HIT, ast.Load()), [ast.Constant(probe)], [])
