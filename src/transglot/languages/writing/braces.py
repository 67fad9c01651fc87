"""The lowering, statements and expressions that the languages with braces share."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import ClassVar

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import as_statements
from transglot.ir.classes import by_home
from transglot.ir.lattice import arithmetic_type, widens
from transglot.ir.refusal import Refusal
from transglot.ir.traversal import calls, code_of, rewrite_statements, walk
from transglot.languages.writing.base import INDENT, Writer
from transglot.languages.writing.code import LOOSEST, POSTFIX, PREFIX, Code, Operators, Slot
from transglot.passes import for_each_function
from transglot.passes.comprehensions import fuse_loops, use_loops_for_comprehensions
from transglot.passes.construction import delegate_first
from transglot.passes.declarations import declare_variables, initialise_variables, reuse_relatives
from transglot.passes.effects import Effects
from transglot.passes.flatten import Flattener
from transglot.passes.functions import lift_nested_functions, remember_results
from transglot.passes.guards import drop_needless_guards
from transglot.passes.initialisers import move_out_initialisers
from transglot.passes.iteration import Iteration
from transglot.passes.jumps import drop_unreachable, fail_at_the_end, use_branches_for_switches
from transglot.passes.naming import globals_of
from transglot.passes.objects import open_what_is_shared
from transglot.passes.overflow import Overflow, Wrap
from transglot.passes.overloads import Erased, merge_twin_constructors, separate_alike
from transglot.passes.unpacking import assign_one_by_one
from transglot.passes.widths import Widths, has_unbounded

OPERATORS = Operators(
    ["=", "?, :", "||", "&&", "|", "^", "&", "==, !=", "<, <=, >, >=", "<<, >>, >>>", "+, -", "*, /, %"],
    prefixes={},
    unclear={"||": "&&", "| ^ &": "| ^ & == < << + *", "<<": "+ *", "==": "<"},
)


class BraceWriter(Writer):
    operators = OPERATORS
    unpacks_in_loops: ClassVar[bool]
    evaluates_in_order: ClassVar[bool]
    exceptions: ClassVar[dict[n.Failure, str]]

    # Lowering

    def lower_structure(
        self, wrap: Wrap, on_loops: Callable[[n.Function, Effects], None] = lambda *_: None
    ) -> None:
        """Down to top-level functions, counting loops, and integers of a known width.

        `on_loops` gets each function while its loops still run over what the source's did.
        """
        module = self.module
        for_each_function(module, _keep_arguments_in_main)
        remember_results(module)
        lift_nested_functions(module)
        effects = Effects(module)
        flatten = Flattener(effects, lambda _: True)
        for_each_function(
            module,
            lambda function: on_loops(function, effects),
            lambda function: fuse_loops(function, effects),
            use_loops_for_comprehensions,
            flatten,
        )
        effects = Effects(module)
        for_each_function(
            module,
            Iteration(effects, self.unpacks_in_loops),
            lambda function: assign_one_by_one(function, effects, self.is_swap),
            use_loops_for_comprehensions,
        )
        effects = Effects(module)
        if has_unbounded(module):
            widths = Widths(module, effects)
            for_each_function(module, lambda function: drop_needless_guards(function, widths.ranges))
            widths.choose()
        else:
            overflow = Overflow(module, effects)
            overflow.make_explicit(wrap)
            for_each_function(module, lambda function: drop_needless_guards(function, overflow.ranges))

    def separate_overloads(self, erased: Erased) -> None:
        self.merged = merge_twin_constructors(self.module, erased)
        self.members = by_home(self.module.functions)
        separate_alike(self.module, erased)

    def erased(self, function: n.Function) -> tuple[str, ...]:
        """What tells it from its overloads."""
        try:
            with self.writing(function):
                return tuple(self.type_name(each.type) for each in function.stated)
        except Refusal:
            return (str(function.place),) * (len(function.stated) + 1)

    def is_swap(self, statement: n.Assign) -> bool:
        return self.table.find(n.Call("store", (statement.target, statement.value), t.VOID)) is not None

    def flatten(self) -> None:
        def keeps(update: n.Update) -> bool:
            if self.table.find(n.Call("store", (update.target, update.value), t.VOID)):
                return False
            return not update.gives_old or self._step(update.target, update.value) is not None

        for_each_function(self.module, Flattener(Effects(self.module), keeps, self.evaluates_in_order))

    def lower_statements(self) -> None:
        move_out_initialisers(self.module, self.namer)
        delegate_first(self.module, self.namer)
        for_each_function(
            self.module,
            lambda function: use_branches_for_switches(function, self._is_switch),
            drop_unreachable,
            fail_at_the_end,
            lambda function: rewrite_statements(function.body, _with_one_start),
            declare_variables,
            initialise_variables,
            reuse_relatives,
        )
        open_what_is_shared(self.module)

    def _is_switch(self, switch: n.Switch) -> bool:
        """A `break` in a case would leave the switch, not its loop."""
        nodes = walk(switch)
        own = {node.label for node in nodes if isinstance(node, n.Loop | n.ForEach)}
        leaves = any(
            isinstance(node, n.Jump) and not node.goes_on and node.label not in own for node in nodes
        )
        values = [value for case in switch.cases for value in case.values]
        is_constant = all(
            isinstance(v, n.Literal) or (isinstance(v, n.Variable) and v.is_constant and v.is_global)
            for v in values
        )
        is_distinct = all(value not in values[:at] for at, value in enumerate(values))
        return is_constant and is_distinct and not leaves and self.can_switch_on(switch.subject.type)

    @abstractmethod
    def can_switch_on(self, type_: t.Type) -> bool: ...

    # Functions

    def definition(self, function: n.Function) -> None:
        self._labels: list[n.Label] = []
        if function.doc:
            self.line(self.documented(function.doc))
        if function.role is n.Role.GLOBALS:
            for statement in function.body:
                if isinstance(statement, n.Evaluate):
                    self.line(self.at_start(self.text(statement.value)))
                else:
                    self.statements([statement])
        elif function.is_abstract:
            self.line(f"{self.header(function)};")
        else:
            self.block(self.opening(function), self.braced_body(function))

    def opening(self, function: n.Function) -> str:
        return self.header(function)

    def braced_body(self, function: n.Function) -> n.Body:
        """Without what its header says."""
        return function.body

    @abstractmethod
    def at_start(self, call: str) -> str:
        """What makes a call before the program runs."""

    def documented(self, doc: str, code: str = "") -> str:
        lines = [self.layout.inert(line).replace("*/", "* /") for line in doc.splitlines()]
        if len(lines) > 1:
            lines = ["/**", *(f" * {line}".rstrip() for line in lines), " */"]
        return "\n".join([*([f"/** {lines[0]} */"] if len(lines) == 1 else lines), *filter(None, [code])])

    def is_hidden(self, named: n.Class | n.Function | n.Variable) -> bool:
        """Whether a member of the current class has the name of something outside it."""
        lineage = self.current.home.lineage() if self.current.home else []
        functions = (each for home in lineage for each in self.members[home])
        names = (name for each in functions for name in (each.name, *(v.name for v in globals_of(each))))
        return named.name in names or any(each.name == named.name for home in lineage for each in home.fields)

    def block(self, head: str, body: n.Body, closes: bool = True) -> None:
        self.line(f"{head} {{")
        self.indented(body)
        if closes:
            self.line("}")

    # Statements

    @abstractmethod
    def declaration(self, variable: n.Variable, value: n.Expr | None) -> str: ...

    def write_Declare(self, statement: n.Declare) -> None:
        self.line(f"{self.declaration(statement.variable, statement.value)};")

    def write_Assign(self, statement: n.Assign) -> None:
        self.line(f"{self.assignment(statement.target, statement.value)};")

    def write_Evaluate(self, statement: n.Evaluate) -> None:
        self.line(f"{self.effect(statement.value)};")

    def _step(self, target: n.Expr, value: n.Expr) -> str | None:
        match _without_narrowing(target, value):
            case n.Call("add" | "sub" as op, (first, n.Literal(1)), t.Int(int())) if first == target:
                return "++" if op == "add" else "--"
        return None

    def assignment(self, target: n.Expr, value: n.Expr) -> str:
        if not self.table.find(n.Call("store", (target, value), t.VOID)):
            if step := self._step(target, value):
                return Slot(POSTFIX).fill(self.code(target)) + step
            if compound := self.compound(target, _without_narrowing(target, value)):
                return f"{self.text(target)} {compound[0]}= {compound[1]}"
        return super().assignment(target, value)

    def write_If(self, statement: n.If, opening: str = "") -> None:
        self.block(f"{opening}if ({self.condition(statement.condition)})", statement.body, closes=False)
        match statement.otherwise:
            case []:
                self.line("}")
            case [*remarks, n.If() as chained] if not code_of(remarks):
                self.indented(remarks)
                self.write_If(chained, "} else ")
            case _:
                self.block("} else", statement.otherwise)

    def loop(self, head: str, label: n.Label, body: n.Body, ending: str = "}") -> None:
        self._labels.append(label)
        self.block(head, body, closes=False)
        self._labels.pop()
        self.line(ending)

    def write_Loop(self, loop: n.Loop) -> None:
        condition = self.condition(loop.condition)
        if loop.tests_last:
            self.loop("do", loop.label, loop.body, f"}} while ({condition});")
        elif not loop.start and not loop.step:
            self.loop(f"while ({condition})", loop.label, loop.body)
        else:
            start, step = (
                ", ".join(self._clause(each, at) for at, each in enumerate(part))
                for part in (loop.start, loop.step)
            )
            self.loop(
                f"for ({start}; {'' if condition == 'true' else condition}; {step})", loop.label, loop.body
            )

    def _clause(self, statement: n.Statement, at: int) -> str:
        match statement:
            case n.Declare(variable, value) if at:
                return variable.name + (f" = {self.text(self.loose(value))}" if value else "")
            case n.Declare(variable, value):
                return self.declaration(variable, value)
            case n.Assign(target, value):
                return self.assignment(target, value)
            case n.Evaluate(value):
                return self.effect(value)
        raise Refusal("this step of a loop")

    def write_ForEach(self, loop: n.ForEach) -> None:
        self.loop(
            f"for ({self.loop_variable(loop.target)} : {self.items(loop.iterable, True).text})",
            loop.label,
            loop.body,
        )

    @abstractmethod
    def loop_variable(self, target: n.Expr) -> str: ...

    def write_Jump(self, jump: n.Jump) -> None:
        far = "" if jump.label is self._labels[-1] else f" {jump.label.name}"
        self.line(f"{'continue' if jump.goes_on else 'break'}{far};")

    def write_Return(self, statement: n.Return) -> None:
        self.line(f"return {self.initial(statement.value)};" if statement.value else "return;")

    def initial(self, value: n.Expr) -> str:
        """A value where its type is stated beside it."""
        return self.text(self.loose(value))

    @staticmethod
    def reachable(handlers: Sequence[n.Handler]) -> Iterator[tuple[n.Handler, list[n.Failure | n.Class]]]:
        """Each handler with what no earlier one catches. Several exceptions of a source can be one here."""
        caught: set[n.Failure | n.Class] = set()
        for handler in handlers:
            failures: list[n.Failure | n.Class] = (
                [n.Failure.ANY]
                if n.Failure.ANY in handler.failures
                else [f for f in handler.failures if not caught.intersection(_catchers(f))]
            )
            if failures and n.Failure.ANY not in caught:
                caught.update(failures)
                yield handler, failures

    # Expressions

    def special(self, expr: n.Expr) -> Code:
        match expr:
            case n.Update(target, value, gives_old) if step := self._step(target, value):
                place = Slot(POSTFIX).fill(self.code(target))
                return Code(place + step) if gives_old else Code(step + place, PREFIX)
            case n.Update(target, value):
                return Code(self.assignment(target, value), LOOSEST)
            case n.Call("concat", parts):
                return self.concatenation(parts)
            case n.Call("print" | "print.error" as op, (text,)):
                parts = text.args if isinstance(text, n.Call) and text.op == "concat" else (text,)
                return Code(self.printing(parts, is_error=op != "print"), LOOSEST)
        raise Refusal(f"`{getattr(expr, 'op', type(expr).__name__)}` here")

    @abstractmethod
    def concatenation(self, parts: Sequence[n.Expr]) -> Code: ...

    @abstractmethod
    def printing(self, parts: Sequence[n.Expr], is_error: bool) -> str: ...

    def lambda_body(self, value: n.Expr) -> str:
        """In braces, with the statements that come before the value."""
        body, result = (value.body, value.value) if isinstance(value, n.Block) else ([], value)
        outer = self.lines, self.depth
        self.lines, self.depth = [], 0
        self.statements([*body, *(as_statements(result) if result.type == t.VOID else [n.Return(result)])])
        lines, (self.lines, self.depth) = self.lines, outer
        return (
            f"{{ {lines[0]} }}"
            if len(lines) == 1
            else "\n".join(["{", *(INDENT + line for line in lines), "}"])
        )

    def loose(self, expr: n.Expr) -> n.Expr:
        match expr:
            case n.Literal(int(value), t.Int(64, True), base) if t.I32.holds(value):
                return n.Literal(value, t.I32, base)
            case n.Call("convert", (inner,), t.Int(int()) | t.Float() as wide):
                source = inner.type
                if (
                    isinstance(source, t.Int)
                    and source.bits
                    and source != t.U64
                    and (isinstance(wide, t.Float) or widens(source, wide))
                ):
                    return inner
                if (source == t.CHAR and wide.bits and wide.bits >= 32) or (source, wide) == (t.F32, t.F64):
                    return inner
        return expr

    def relaxed_pair(self, call: n.Call, left: n.Expr, right: n.Expr) -> tuple[n.Expr, n.Expr]:
        def plainest(expr: n.Expr) -> n.Expr:
            return expr if (looser := self.loose(expr)) is expr else plainest(looser)

        if not isinstance(left.type, t.Int | t.Float) or left.type == t.BIG:
            return left, right
        one, other = plainest(left), plainest(right)
        if call.op == "choose" and t.CHAR in (one.type, other.type):
            return left, right
        if arithmetic_type(one.type, other.type) == left.type or (
            call.type == t.BOOL and isinstance(left.type, t.Int)
        ):
            return one, other
        return (one, right) if isinstance(right, n.Literal) else (left, other)


def _keep_arguments_in_main(function: n.Function) -> None:
    if function.role is not n.Role.ENTRY and any(each.op == "arguments" for each in calls(function.body)):
        raise Refusal("the program's arguments outside `main`")


def _without_narrowing(target: n.Expr, value: n.Expr) -> n.Expr:
    """A compound assignment converts to its target's type by itself."""
    inner = value
    while (
        isinstance(inner, n.Call)
        and inner.op in ("convert", "wrap")
        and target.type in (t.CHAR, t.Int(8), t.Int(16))
    ):
        inner = inner.args[0]
    if (
        inner is not value
        and isinstance(inner, n.Call)
        and inner.args[:1] == (n.Call("convert", (target,), inner.type),)
    ):
        return n.Call(inner.op, (target, *inner.args[1:]), inner.type)
    return value


def _catchers(failure: n.Failure | n.Class) -> list[n.Failure | n.Class | None]:
    lineage = failure.lineage() if isinstance(failure, n.Class) else []
    return [failure, *lineage, *(each.failure for each in lineage)]


def _with_one_start(loop: n.Statement) -> n.Body | None:
    """A `for` can declare variables of one type, or assign, but not both."""
    if not isinstance(loop, n.Loop) or len(loop.start) < 2:
        return None
    kinds = {each.variable.type if isinstance(each, n.Declare) else None for each in loop.start}
    if len(kinds) == 1 and not isinstance(next(iter(kinds)), t.Container):
        return None
    *earlier, last = loop.start
    loop.start = [last]
    return [*earlier, loop]
