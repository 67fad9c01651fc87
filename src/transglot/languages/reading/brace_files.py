"""The files and classes of the languages with braces.

A language's `collect` only notes what a file declares. The rest is done in phases, so that a declaration
may use a later one, in any file.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum, auto
from itertools import accumulate
from typing import NamedTuple

from tree_sitter import Node, Parser, Range

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import Operand, forced
from transglot.ir.classes import link_overrides, member_function, superclass
from transglot.ir.constants import text
from transglot.ir.refusal import SYNTAX_ERROR, Place, Refusal, as_refusal
from transglot.languages.reading.base import Cautions, ParameterTypes
from transglot.languages.reading.brace_expressions import parts
from transglot.languages.reading.brace_statements import BraceStatements
from transglot.languages.reading.spaces import Space, visible_names
from transglot.languages.reading.trivia import Trivia
from transglot.syntax import trees
from transglot.syntax.trees import first_error, text_of


class Phase(IntEnum):
    IMPORTS = auto()
    TYPES = auto()
    SIGNATURES = auto()
    CLASSES = auto()
    """What a class has without saying so."""
    GLOBALS = auto()
    CONSTRUCTORS = auto()
    FUNCTIONS = auto()
    ENTRIES = auto()
    FINISH = auto()


Subject = n.Function | n.Class


class _Task(NamedTuple):
    subject: Subject
    """What a refusal costs."""
    space: Space
    private: Space | None
    node: Node | None
    action: Callable[[], object]


class BraceReader(BraceStatements):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.private: Space | None = None
        """What only the current file can see."""
        self._tasks: dict[Phase, list[_Task]] = {phase: [] for phase in Phase}
        self._cautions: Cautions = lambda _: n.Caution.NONE
        self._doc: Node | None = None

    def read(self, cautions: Cautions, types: ParameterTypes) -> n.Module:
        self._cautions, self.roots = cautions, list(self._parsed())
        for file, root in zip(self.module.files, self.roots, strict=True):
            self.collect_file(file, root)
        self.run_tasks()
        refused = {each for each in self.module.classes if each.refusal}
        self.module.functions = [each for each in self.module.functions if each.home not in refused]
        self._tell_namesakes_apart()
        return self.module

    def _parsed(self) -> Iterator[Node]:
        """Each on its own, so that an error stays in its file."""
        data, files = self.code.encode(), self.module.files
        starts = [0, *accumulate(len(line) + 1 for line in data.split(b"\n"))] if len(files) > 1 else [0]
        for file, end in zip(files, [*(each.offset for each in files[1:]), len(self.lines)], strict=True):
            span = Range(
                (file.offset, 0),
                (end, 0),
                starts[file.offset],
                min(starts[min(end, len(starts) - 1)], len(data)),
            )
            parser = Parser(self.layout.syntax.grammar, included_ranges=[span] if len(files) > 1 else None)
            yield parser.parse(data).root_node

    @abstractmethod
    def collect_file(self, file: n.File, root: Node) -> None: ...

    # Collecting

    def declarations(self, body: Node) -> Iterator[Node]:
        """The children that are no comments. Those are kept, and one may become the `doc` of what follows."""
        for node in body.named_children:
            if (said := self.layout.comment_text(node)) is None:
                yield node
                self._doc = None
            else:
                self.module.remarks.append(n.Remark(self.place_of(node), said))
                self._doc = node if text_of(node).startswith("/**") else None

    def last_line_of(self, node: Node) -> int:
        return node.end_point.row + 1

    def cautions_at(self, node: Node) -> n.Caution:
        return self._cautions(self.place_of(node).line)

    def doc_of(self, node: Node) -> str:
        if self._doc is None or self._doc.end_point.row + 1 != node.start_point.row:
            return ""
        self._doc = None
        return self.module.remarks.pop().text

    def add_function(
        self, node: Node, function: n.Function | None = None, role: n.Role = n.Role.FUNCTION
    ) -> n.Function:
        function = function or n.Function("", self.place_of(node), role=role)
        function.last_line, function.cautions = self.last_line_of(node), self._cautions(function.place.line)
        function.has_signature = False
        if function.role is n.Role.FUNCTION:
            function.doc = self.doc_of(node)
        if fault := first_error(node):
            function.refusal = Refusal(SYNTAX_ERROR, self.place_of(fault))
        self.module.functions.append(function)
        return function

    def add_refused(self, node: Node, space: Space, construct: str) -> None:
        function = self.add_function(node, role=n.Role.SILENT)
        function.home, function.refusal = space.home, function.refusal or Refusal(construct, function.place)

    def add_class(self, node: Node, name: str, parent: Space) -> Space:
        space = parent.spaces[name] = Space(name, parent)
        space.home = n.Class(name, self.place_of(node), self.last_line_of(node), doc=self.doc_of(node))
        self.spaces[space.home] = space
        self.module.classes.append(space.home)
        return space

    def later(
        self,
        phase: Phase,
        subject: Subject,
        space: Space,
        action: Callable[[], object],
        node: Node | None = None,
    ) -> None:
        """The comments in `node` go to the statements that the action reads."""
        self._tasks[phase].append(_Task(subject, space, self.private, node, action))

    def later_function(
        self,
        function: n.Function,
        space: Space,
        node: Node,
        declare: Callable[[], None],
        define: Callable[[], n.Body],
    ) -> None:
        def signature() -> None:
            declare()
            function.has_signature = True

        def body() -> None:
            with self.scope():
                function.body = define()

        phases = {n.Role.ENTRY: Phase.ENTRIES}
        self.later(Phase.SIGNATURES, function, space, signature)
        phase = Phase.CONSTRUCTORS if function.is_constructor else phases.get(function.role, Phase.FUNCTIONS)
        self.later(phase, function, space, body, node)

    def later_globals(
        self, node: Node, space: Space, names: Sequence[str], read: Callable[[], n.Body]
    ) -> n.Function:
        function = self.add_function(node, role=n.Role.GLOBALS)
        function.home, function.has_signature = space.home, True
        space.names.update(dict.fromkeys(names, Refusal("a global that is not read yet")))

        def body() -> None:
            try:
                function.body = read()
            except Refusal:
                space.names.update(dict.fromkeys(names, Refusal("a global that was refused")))
                raise

        self.later(Phase.GLOBALS, function, space, body, node)
        return function

    # Reading

    def run_tasks(self) -> None:
        for phase in Phase:
            tasks = self._tasks[phase]
            for task in tasks:
                self._run(task)
            while phase is Phase.GLOBALS and (
                waiting := [each for each in tasks if self._awaits_global(each)]
            ):
                for task in waiting:  # One may use another that stands later.
                    task.subject.refusal = None
                    self._run(task)
                tasks = waiting if not all(each.subject.refusal for each in waiting) else []
            self._tasks[phase] = []
            if phase is Phase.TYPES:
                self._refuse_heirs()
            elif phase is Phase.CLASSES:
                self.align_signatures([each.subject for each in self._tasks[Phase.FUNCTIONS]])
                link_overrides(self.module.functions, compares_types=True)

    def align_signatures(self, unread: Sequence[Subject]) -> None:
        """The last chance to change those of the functions whose bodies are still `unread`."""

    @staticmethod
    def _awaits_global(task: _Task) -> bool:
        return bool(
            task.subject.refusal and task.subject.refusal.construct.endswith("could not be translated")
        )

    def _refuse_heirs(self) -> None:
        for home in self.module.classes:
            if not home.refusal and (lost := next((each for each in home.lineage() if each.refusal), None)):
                home.refusal = Refusal(f"`{lost.name}`, which could not be translated", home.place)

    def _run(self, task: _Task) -> None:
        subject = task.subject
        if subject.refusal or (task.space.home and task.space.home.refusal):
            return
        self.space, self.private, self.levels = task.space, task.private, task.space.levels(task.private)
        self.scopes, self.local_functions, self.given = [visible_names(task.space, self.levels)], {}, {}
        self.function = (
            subject if isinstance(subject, n.Function) else n.Function("", subject.place, home=subject)
        )
        self.this, self.exits, self.hoisted = self.function.this, [], []
        self.trivia = Trivia(self.lines, self._remarks_in(task.node))
        try:
            task.action()
        except Exception as error:
            subject.refusal = as_refusal(error).at(subject.place)

    def _remarks_in(self, node: Node | None) -> Iterator[n.Remark]:
        if node and ("//" in (code := text_of(node)) or "/*" in code):
            inside = trees.walk(node, lambda each: each.type != "class_body" or len(parts(each)) == 1)
            found = ((each, self.layout.comment_text(each)) for each in inside if each.is_extra)
            yield from (n.Remark(self.place_of(each), said) for each, said in found if said is not None)

    @contextmanager
    def aside(self) -> Iterator[None]:
        """For a class that is declared inside a function. What is collected here is read at the end of it."""
        kept = dict(vars(self))
        self._tasks, count = {phase: [] for phase in Phase}, len(self.module.functions)
        try:
            yield
            self.run_tasks()
            if lost := next((each.refusal for each in self.module.functions[count:] if each.refusal), None):
                raise lost
        finally:
            vars(self).update(kept)

    def _tell_namesakes_apart(self) -> None:
        """All classes and free functions of a file end up side by side."""
        seen: dict[tuple[str, str], Space] = {}
        waiting = [self.root]
        for space in waiting:
            waiting += [each for each in space.spaces.values() if each.parent is space]
            own: list[Subject] = [f for group in space.functions.values() for f in group if not f.home]
            for each in own + [
                inner.home for inner in space.spaces.values() if inner.home and inner.parent is space
            ]:
                key = self.module.file_of(each.place).output, each.name
                if seen.setdefault(key, space) is not space and space.name:
                    each.name = f"{space.name}_{each.name}"

    # Constructors

    def add_constructor(self, space: Space, place: Place) -> n.Function:
        """With its hidden parameters."""
        assert space.home
        function = member_function(space.home, space.home.name, place, "new")
        function.parameters += [n.Variable(each.name, each.type) for each in space.hidden]
        space.constructors.append(function)
        return function

    def add_implicit_constructor(
        self, space: Space, parameters: Sequence[n.Variable], define: Callable[[n.Function], n.Body]
    ) -> n.Function:
        assert space.home
        function = self.add_constructor(space, space.home.place)
        function.parameters += parameters
        function.is_implicit, function.last_line = True, function.place.line
        function.cautions = self._cautions(function.place.line)
        self.module.functions.append(function)

        def body() -> None:
            with self.scope():
                self.enter_constructor(function)
                function.body = define(function)

        self.later(Phase.CONSTRUCTORS, function, space, body)
        return function

    def enter_constructor(self, function: n.Function) -> None:
        self.given = dict(zip(self.space.hidden, function.parameters, strict=False))

    def construct(self, type_: t.ObjectOf, arguments: Sequence[Operand]) -> n.Statement:
        """The call of another constructor, of this class or of its base."""
        assert self.this
        made = self.new_object(type_, arguments)
        made = made.args[0] if isinstance(made, n.Call) else made
        return n.Evaluate(n.Call("construct", (self.this, made), t.VOID))

    def base_construction(self, arguments: Sequence[Operand]) -> n.Body:
        home = self.space.home
        assert self.this and home
        if base := superclass(home):
            return [self.construct(base, arguments)]
        if home.failure:
            message = self.macro_text(forced(arguments[0])) if arguments else text("")
            return [n.Evaluate(self.call("construct.error", self.this, message))]
        return []

    def field_initialisation(self) -> n.Body:
        """The parameters of the constructor are out of sight there."""
        assert self.this
        body: n.Body = [n.Assign(n.Member(self.this, field), given) for field, given in self.given.items()]
        scopes, trivia = self.scopes, self.trivia
        self.scopes, self.trivia = [scopes[0], {}], Trivia(self.lines, ())
        try:
            return body + [statement for read in self.space.initialisers for statement in read()]
        finally:
            self.scopes, self.trivia = scopes, trivia
