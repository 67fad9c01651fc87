"""Making Python code report which way it went."""

import ast
from collections.abc import Mapping

from transglot.languages.harness import Marks, Probing
from transglot.languages.outline import Routine

_HIT = "_checker_hit"


class Prober(ast.NodeTransformer):
    """Probe 0 only counts a step."""

    def __init__(self, probing: Probing, marks_entrances: bool) -> None:
        self.probing, self._marks_entrances = probing, marks_entrances
        self.marks: dict[Routine | None, Marks] = {}
        self.count = 0
        self._conditions: set[ast.expr] = set()

    def probe(self, module: ast.Module, routines: Mapping[ast.AST | None, Routine], is_program: bool) -> None:
        """Changes the tree in place. `routines` are those of its definitions."""
        self._routines, self._current = routines, Marks()
        if is_program:
            self.marks[None] = self._current
        if self.probing is not Probing.NONE:
            self.visit(module)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        outer, entrance = self._current, 0
        if routine := self._routines.get(node):
            self.count += self._marks_entrances
            entrance = self.count * self._marks_entrances
            self._current = self.marks[routine] = Marks(entrance)
        self.generic_visit(node)
        node.body.insert(ast.get_docstring(node) is not None, ast.Expr(_hit(entrance)))
        self._current = outer
        return node

    def generic_visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.If | ast.While | ast.IfExp) and isinstance(node.test, ast.Compare):
            self._conditions.add(node.test)
        elif isinstance(node, ast.comprehension):
            self._conditions.update(node.ifs)
        super().generic_visit(node)
        match node:
            case ast.While(test=ast.Constant()):
                node.body.insert(0, ast.Expr(_hit(0)))
            case ast.If(test=ast.Compare(ast.Name("__name__"))):
                pass
            case ast.If() | ast.While() | ast.IfExp() if not isinstance(node.test, ast.Constant):
                node.test = self._two_ways(node.test, node.lineno)
            case ast.For() | ast.ExceptHandler():
                node.body.insert(0, ast.Expr(self._probe(node.lineno)))
            case ast.match_case():
                node.body.insert(0, ast.Expr(self._probe(node.pattern.lineno)))
            case ast.comprehension():
                line = node.target.lineno
                node.ifs = [self._probe(line), *(self._two_ways(test, line) for test in node.ifs)]
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        is_guide = self.probing is Probing.FULL and node not in self._conditions
        return self._two_ways(node, None) if is_guide else node

    def _two_ways(self, test: ast.expr, line: int | None) -> ast.expr:
        return ast.IfExp(test, self._probe(line), ast.UnaryOp(ast.Not(), self._probe(line)))

    def _probe(self, line: int | None) -> ast.expr:
        """Without a line it is no branch, and only guides the search."""
        self.count += 1
        if line is not None:
            self._current.branches[self.count] = line
        return _hit(self.count)


def _hit(probe: int) -> ast.expr:
    return ast.Call(ast.Name(_HIT, ast.Load()), [ast.Constant(probe)], [])
