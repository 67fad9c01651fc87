"""Which mentions of a name are one variable.

Assignments that reach a common use are. Others are not, so `n = str(n)` starts a new variable with a type of
its own. A name that a nested function shares is one variable from there on.
"""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import dropwhile

from transglot.ir.nodes import Variable
from transglot.ir.types import UNKNOWN
from transglot.languages.python.walking import children, descendants

Reaching = dict[str, frozenset[ast.AST]]
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_BINDING = frozenset({ast.arg, ast.FunctionDef, ast.ClassDef, ast.ExceptHandler, ast.MatchAs, ast.MatchStar})
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda, *_COMPREHENSIONS)


def own_nodes(body: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """The nodes of one scope. Those that open another are among them, but nothing below."""
    stack = list(body)[::-1]
    while stack:
        yield (node := stack.pop())
        if not isinstance(node, _SCOPES):
            stack += children(node)[::-1]
        elif isinstance(node, _COMPREHENSIONS):  # `:=` binds in the scope around it.
            yield from (each.target for each in descendants(node) if isinstance(each, ast.NamedExpr))


def parameters_of(function: ast.FunctionDef | ast.Lambda) -> list[ast.arg]:
    """`*args` is one of them."""
    given = function.args
    return [*given.posonlyargs, *given.args, *filter(None, [given.vararg]), *given.kwonlyargs]


def defaults_of(function: ast.FunctionDef) -> list[ast.expr | None]:
    """From the first parameter that has one."""
    given = function.args
    rest = [ast.copy_location(ast.Tuple([], ast.Load()), function)] if given.vararg and given.defaults else []
    return [*dropwhile(lambda each: each is None, [*given.defaults, *rest, *given.kw_defaults])]


def stored_attributes(method: ast.FunctionDef) -> Iterator[str]:
    this = next((each.arg for each in parameters_of(method)), None)
    for node in (
        own_nodes(method.body) if "staticmethod" not in map(ast.unparse, method.decorator_list) else ()
    ):
        if (
            isinstance(node, ast.Attribute)
            and isinstance(node.ctx, ast.Store)
            and getattr(node.value, "id", 0) == this
        ):
            yield node.attr


def bound_name(node: ast.AST) -> str | None:
    if type(node) is ast.Name:
        return node.id if type(node.ctx) is ast.Store else None
    if type(node) not in _BINDING:
        return None
    match node:
        case ast.arg(name) | ast.FunctionDef(name) | ast.ClassDef(name):
            return name
        case ast.ExceptHandler(name=name) | ast.MatchAs(name=name) | ast.MatchStar(name=name):
            return name
    return None


class _Scope:
    def __init__(self, parent: "_Scope | None", nodes: Sequence[ast.AST]) -> None:
        self.parent = parent
        self.globals = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
        outer = self.globals.union(*(node.names for node in nodes if isinstance(node, ast.Nonlocal)))
        self.names = {name for node in nodes if (name := bound_name(node))} - (outer if parent else set())
        self.mentions: defaultdict[str, list[ast.AST]] = defaultdict(list)
        self.shared: dict[str, ast.AST] = {}
        """For each name that a nested function uses, one of the mentions that it can see."""
        self.at_definition: Reaching = {}

    def owner(self, name: str) -> "_Scope | None":
        if name in self.names:
            return self
        if self.parent and name in self.globals and self.parent.parent:
            return next(scope for scope in self._outwards() if not scope.parent).owner(name)
        return self.parent and self.parent.owner(name)

    def _outwards(self) -> Iterator["_Scope"]:
        yield self
        yield from self.parent._outwards() if self.parent else ()


def _merged(*states: Reaching | None) -> Reaching | None:
    live = [state for state in states if state is not None]
    names = {name for state in live for name in state}
    return (
        {name: frozenset().union(*(state.get(name, ()) for state in live)) for name in names}
        if live
        else None
    )


class Webs:
    def __init__(self, modules: Sequence[ast.Module], exported: Sequence[Collection[str]]) -> None:
        """`exported` are, for each module, the names that others may use."""
        self.variables: dict[ast.AST, Variable] = {}
        """By mention. A name that the file never binds is absent."""
        self.unassigned: set[Variable] = set()
        """Read where no assignment can have come first."""
        self.tops: list[dict[str, Variable]] = []
        """The globals of each module."""
        self.outermost: list[list[Variable]] = []
        """All variables of each module's top level, where one name can have several."""
        for module, names in zip(modules, exported, strict=True):
            self._module(module, names)

    def _module(self, module: ast.Module, exported: Collection[str]) -> None:
        self._parents: dict[ast.AST, ast.AST] = {}
        self._scope = top = _Scope(None, list(own_nodes(module.body)))
        top.names.update(
            name for node in descendants(module) if isinstance(node, ast.Global) for name in node.names
        )
        self._scopes = [top]
        self._inline: dict[str, ast.AST] = {}  # the names of the lambdas and comprehensions around
        self._jumps: list[tuple[list[Reaching], list[Reaching]]] = []
        self._entered: set[ast.AST] = set()
        self._bound_inline: set[ast.AST] = set()
        self._assigned: set[ast.AST] = set()
        self._body(module.body, {})
        for scope in self._scopes:
            for name, mentions in scope.mentions.items():
                self._create(
                    name, mentions, name in scope.shared or (scope is top and name in exported), scope is top
                )
        self.tops.append({name: self.variables[mentions[0]] for name, mentions in top.mentions.items()})
        named = (self.variables[each] for mentions in top.mentions.values() for each in mentions)
        self.outermost.append(list(dict.fromkeys(named)))

    def _create(self, name: str, mentions: list[ast.AST], is_shared: bool, is_top: bool) -> None:
        family, made = object(), dict[ast.AST, Variable]()
        inline = {self._find(each) for each in mentions if each in self._bound_inline}
        # The name of a comprehension or lambda is never that of a global, which comes first.
        mentions.sort(key=lambda each: self._find(each) in inline)
        for mention in mentions:
            is_global = is_shared and is_top and self._find(mention) not in inline
            web = mentions[0] if is_global else self._find(mention)
            if web not in made:
                is_ignored = not name.strip("_")
                made[web] = Variable(
                    "i" if is_ignored else name,
                    UNKNOWN,
                    is_global=is_global,
                    is_temporary=is_ignored,
                    family=family,
                )
            self.variables[mention] = made[web]
        self.unassigned |= set(made.values()) - {
            self.variables[each] for each in mentions if each in self._assigned
        }

    def _find(self, node: ast.AST) -> ast.AST:
        while (parent := self._parents.get(node, node)) is not node:
            self._parents[node] = node = self._parents.get(parent, parent)
        return node

    def _mention(self, name: str, node: ast.AST, state: Reaching, reads: bool, writes: bool) -> None:
        if writes:
            self._assigned.add(node)
        owner = self._scope if name in self._inline else self._scope.owner(name)
        if owner is None:
            return
        owner.mentions[name].append(node)
        if name in self._inline:
            self._parents[self._find(node)] = self._find(self._inline[name])
        elif owner is not self._scope:
            for source in (owner.shared.setdefault(name, node), *owner.at_definition.get(name, ())):
                self._parents[self._find(source)] = self._find(node)
        else:
            if name in owner.shared:
                self._parents[self._find(node)] = self._find(owner.shared[name])
            for source in state.get(name, ()) if reads else ():
                self._parents[self._find(source)] = self._find(node)
            if writes:
                state[name] = frozenset([node])

    def _expression(self, node: ast.AST, state: Reaching) -> None:
        match node:
            case ast.Name():
                is_store = isinstance(node.ctx, ast.Store)
                self._mention(node.id, node, state, reads=not is_store, writes=is_store)
            case ast.Constant():
                pass
            case ast.NamedExpr(target, value):
                self._expression(value, state)
                self._mention(target.id, target, state, reads=True, writes=True)
            case ast.Lambda() | ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                outer = dict(self._inline)
                for default in node.args.defaults if isinstance(node, ast.Lambda) else ():
                    self._expression(default, state)
                for clause in [] if isinstance(node, ast.Lambda) else node.generators:
                    self._expression(clause.iter, state)
                    self._bind_inline(descendants(clause.target), state)
                    for condition in clause.ifs:
                        self._expression(condition, state)
                self._bind_inline(parameters_of(node) if isinstance(node, ast.Lambda) else (), state)
                for part in children(node):
                    if isinstance(part, ast.expr):
                        self._expression(part, state)
                self._inline = outer
            case _:
                for part in children(node):
                    self._expression(part, state)
                if name_ := bound_name(node):
                    self._mention(name_, node, state, reads=False, writes=True)

    def _bind_inline(self, nodes: Iterable[ast.AST], state: Reaching) -> None:
        for node in nodes:
            if name := bound_name(node):
                self._inline[name] = node
                self._bound_inline.add(node)
                self._mention(name, node, state, reads=False, writes=True)

    def _body(self, body: Sequence[ast.stmt], state: Reaching | None) -> Reaching | None:
        last = state or {}
        for statement in body:
            last = state if state is not None else dict(last)
            after = self._statement(statement, last)  # Unreachable code still needs its variables.
            state = None if state is None else after
        return state

    def _statement(self, node: ast.stmt, state: Reaching) -> Reaching | None:
        match node:
            case ast.Assign(targets, value):
                for part in (value, *targets):
                    self._expression(part, state)
            case ast.AnnAssign(target, _, value):
                for part in (value, target) if value else (target,):
                    self._expression(part, state)
            case ast.AugAssign(ast.Name(name) as target, _, value):
                self._expression(value, state)
                self._mention(name, target, state, reads=True, writes=True)
            case ast.If(test, body, otherwise):
                self._expression(test, state)
                return _merged(self._body(body, dict(state)), self._body(otherwise, dict(state)))
            case ast.For() | ast.While():
                return self._loop(node, state)
            case ast.Try(body, handlers, otherwise, cleanup):
                ended = self._body(body, dict(state))
                inside = (
                    {bound: frozenset([each])} for each in own_nodes(body) if (bound := bound_name(each))
                )
                midway = _merged(state, *inside) or {}
                ends = [
                    self._body(otherwise, ended),
                    *(self._handler(handler, dict(midway)) for handler in handlers),
                ]
                return self._body(cleanup, _merged(*ends, midway if cleanup else None))
            case ast.With(items, body):
                for item in items:
                    self._expression(item, state)
                return self._body(body, state)
            case ast.Match(subject, cases):
                self._expression(subject, state)
                return _merged(state, *(self._case(case, dict(state)) for case in cases))
            case ast.FunctionDef():
                self._function(node, state)
            case ast.ClassDef(name):
                self._mention(name, node, state, reads=True, writes=True)
                self._class(node, state)
            case ast.Break() | ast.Continue():
                for jumps in self._jumps[-1:]:
                    jumps[isinstance(node, ast.Continue)].append(dict(state))
                return None
            case _:
                self._expression(node, state)
        return None if isinstance(node, ast.Return | ast.Raise) else state

    def _handler(self, handler: ast.ExceptHandler, state: Reaching) -> Reaching | None:
        if handler.type:
            self._expression(handler.type, state)
        if handler.name:
            self._mention(handler.name, handler, state, reads=False, writes=True)
        return self._body(handler.body, state)

    def _case(self, case: ast.match_case, state: Reaching) -> Reaching | None:
        for part in (case.pattern, case.guard) if case.guard else (case.pattern,):
            self._expression(part, state)
        return self._body(case.body, state)

    def _loop(self, loop: ast.For | ast.While, state: Reaching) -> Reaching | None:
        if isinstance(loop, ast.For):
            self._expression(loop.iter, state)
        broken: list[Reaching] = []
        for _ in range(2):  # The second round starts from what the first assigned.
            self._jumps.append((broken, continued := list[Reaching]()))
            inside = dict(state) if isinstance(loop, ast.For) else state
            self._expression(loop.target if isinstance(loop, ast.For) else loop.test, inside)
            ended = self._body(loop.body, dict(inside))
            self._jumps.pop()
            state, earlier = _merged(state, ended, *continued) or {}, state
            if state == earlier:
                break
        return _merged(self._body(loop.orelse, state), *broken)

    def _function(self, function: ast.FunctionDef, state: Reaching) -> None:
        defaults = list(filter(None, defaults_of(function)))
        if self._scope.parent is None:
            self._share(defaults)
        for default in defaults if self._scope.parent else ():
            self._expression(default, state)
        self._mention(function.name, function, state, reads=True, writes=True)
        self._enter(function, state)

    def _class(self, node: ast.ClassDef, state: Reaching) -> None:
        """Its members are no names of any scope. What it uses outside its methods is shared too."""
        methods = [each for each in node.body if isinstance(each, ast.FunctionDef)]
        values = [
            each.value for each in node.body if isinstance(each, ast.Assign | ast.AnnAssign) and each.value
        ]
        self._share([*node.bases, *values, *(e for method in methods for e in defaults_of(method) if e)])
        for method in methods:
            self._enter(method, state)

    def _share(self, nodes: Sequence[ast.expr]) -> None:
        """What they name must outlive the code around them."""
        outer, self._scope = self._scope, _Scope(self._scope, ())
        self._scopes.append(self._scope)
        for each in nodes:
            self._expression(each, {})
        self._scope = outer

    def _enter(self, function: ast.FunctionDef, state: Reaching) -> None:
        if function in self._entered:
            return
        self._entered.add(function)
        self._scope.at_definition = state
        outer, parameters = (self._scope, self._jumps), parameters_of(function)
        self._scope, self._jumps = _Scope(self._scope, [*parameters, *own_nodes(function.body)]), []
        self._scopes.append(self._scope)
        inside: Reaching = {}
        for parameter in parameters:
            self._mention(parameter.arg, parameter, inside, reads=False, writes=True)
        self._body(function.body, inside)
        self._scope, self._jumps = outer
