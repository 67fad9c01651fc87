"""Drawing scripts: objects, calls that change them, one call that matters, and calls that show its effect."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from random import Random

from transglot.checker import kin
from transglot.checker.binding import fits
from transglot.checker.drawing import Drawer, fit
from transglot.checker.inputs import Input, InputMaker
from transglot.checker.objects.cast import Cast, Move, holds_object, links_of
from transglot.checker.objects.scripts import Script, Step, with_objects
from transglot.checker.objects.tangles import tangles
from transglot.checker.pairing import object_type
from transglot.checker.values import children, leaves
from transglot.ir import types
from transglot.ir.types import Type
from transglot.languages.outline import Class
from transglot.languages.project import lineage
from transglot.languages.wire import Entries, Kept, Members, Value

# The long ones pass the sizes at which containers grow.
_LENGTHS = (0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 10, 13, 20, 40)
_MOST_STEPS, _MOST_OBJECTS, _DEEPEST = 150, 10, 16
_DRAWN_AHEAD = 40
_OBSERVERS = 4
_KINDS: dict[type, type] = {types.Int: int, types.Dynamic: int, types.Float: float, types.Str: str}


class _Stuck(Exception):
    """No object of some class can be made."""


class ScriptWriter:
    """The same calls give the same scripts."""

    def __init__(self, cast: Cast, banned: Collection[Move] = ()) -> None:
        self.cast, self.banned, self.random = cast, banned, Random(0)
        self.accepted = defaultdict[Move, list[tuple[Value, ...]]](list)
        """Arguments with which makers have worked."""
        self.may_tangle = False
        """Linked nodes may get links back, close a ring, and be passed along with their own list."""
        self._drawers: dict[Move, Drawer] = {}
        self._inputs: dict[Move, tuple[list[Input], list[Input]]] = {}

    def script(self, focus: Move, start: Script = ()) -> Script:
        """Empty if its objects cannot be made."""
        with suppress(_Stuck):
            return _Draft(self, focus, start).finished()
        return ()

    def varied(self, focus: Move, parent: Script) -> Script:
        """The parent's beginning with another end, or all of it with one number or text changed."""
        random = self.random
        changeable = [at for at, step in enumerate(parent) if len(step.needs) < len(step.arguments)]
        if changeable and random.random() < 0.5:
            own = [at for at in changeable if parent[at].move is focus]
            return _Draft(self, focus, parent).changed(
                random.choice(random.choice((own or changeable, changeable)))
            )
        ends = [at for at, step in enumerate(parent) if step.move is focus and not step.slot]
        return self.script(focus, parent[: random.choice(ends) + random.randint(0, 1)] if ends else ())

    def sequels(self, start: Script) -> list[Script]:
        """One for each method, to bring out whatever the start has left behind."""
        scripts = []
        for move in self.allowed(list(self.cast.moves.values())):
            with suppress(_Stuck):
                scripts.append(_Draft(self, move, start).drained())
        return scripts

    def drawer(self, move: Move) -> Drawer:
        if move not in self._drawers:
            self._drawers[move] = Drawer(self.random, move.constants)
        return self._drawers[move]

    def related_arguments(self, move: Move, is_extreme: bool) -> tuple[Value, ...]:
        """Drawn as for a function, so that they fit each other. A number stands in for each object."""
        if move not in self._inputs:
            names = [parameter.name for parameter in move.entry.parameters]
            maker = InputMaker(names, move.types, move.constants, repeats=False)
            self._inputs[move] = (
                maker.blind(_DRAWN_AHEAD),
                [] if move.classes.keys() - _receivers(move) else maker.extremes(),
            )
        usual, extreme = self._inputs[move]
        return self.random.choice(extreme if is_extreme and extreme else usual).arguments

    def allowed(self, moves: Sequence[Move]) -> list[Move]:
        return [move for move in moves if move not in self.banned]


class _Draft:
    def __init__(self, writer: ScriptWriter, focus: Move, start: Script) -> None:
        self._writer, self._cast, self._random, self._focus = writer, writer.cast, writer.random, focus
        self._steps = list(start)
        self._style = writer.drawer(focus).style()
        self._nodes_left = min(self._style.size, _MOST_OBJECTS)
        self._making: list[Class] = []
        self._is_tangled = writer.may_tangle and self._random.random() < 0.7

    def finished(self) -> Script:
        focus, random = self._focus, self._random
        owner = focus.entry.owner
        if focus.makes:
            receiver: Kept | None = self._made_by(focus)
        elif focus.entry.has_receiver:
            receiver = self._receiver()
        else:
            # A static method may show what the objects of its class have done.
            has_objects = owner is not None and focus in self._cast.methods.get(owner, ())
            receiver = self._object(owner) if owner and has_objects and self._makers(owner) else None
        if receiver:
            self._exercise(
                receiver, random.choice(_LENGTHS[:15] if self._steps[1:] or focus.makes else _LENGTHS)
            )
        elif companions := self._writer.allowed(self._cast.companions.get(focus, [])):
            self._use_globals(companions)
        if not focus.makes:
            self._call(focus, receiver)
        given = [each for each in self._steps[-1].arguments if isinstance(each, Kept) and each != receiver]
        for each in [*given[:2], *filter(None, [receiver])]:
            self._observe(each)
        if receiver and random.random() < 0.3 and (methods := self._public_methods(receiver)):
            self._drain(random.choice(methods), receiver)
        return tuple(self._steps)

    def drained(self) -> Script:
        """The start, and then the focus again and again on an object that the start's last step touched."""
        last = self._steps[-1]
        touched = (Kept(slot) for slot in (last.slot, *sorted(last.needs)) if slot)
        receiver = next((each for each in touched if self._focus in self._public_methods(each)), None)
        if receiver is None:
            raise _Stuck
        self._drain(self._focus, receiver)
        self._observe(receiver)
        return tuple(self._steps)

    def _drain(self, move: Move, receiver: Kept) -> None:
        """Take out or look up all that went in: by each value so far, or by each index."""
        given = [leaf for step in self._steps for leaf in step.leaves if not isinstance(leaf, Kept)]
        count = min(sum(receiver.slot in step.needs for step in self._steps) + 1, _LENGTHS[-1])
        keys: Sequence[Value] = list(dict.fromkeys(given)) if self._random.random() < 0.7 else range(count)
        if len(move.types) == 2 and move.entry.has_receiver and not holds_object(move.types[1]):
            usable = [
                key
                for key in keys
                if type(key) is _KINDS.get(type(move.types[1])) and fits(key, move.types[1])
            ]
            self._steps += [Step(move, (receiver, key)) for key in usable[:count]]
        for _ in range(count if move.is_observer else 2):
            with suppress(_Stuck):
                self._call(move, receiver)

    def changed(self, at: int) -> Script:
        step = self._steps[at]
        if step.move.makes and step.move.makes.constants:
            self._steps[at] = replace(step, move=self._choice(self._makers(step.move.makes)))
        open_ = [index for index, type_ in enumerate(step.move.types) if not holds_object(type_)]
        for index in self._random.sample(open_, min(len(open_), 1)):
            value = step.arguments[index]
            if (
                isinstance(value, str)
                and step.move.types[index] == types.Str()
                and self._random.random() < 0.7
            ):
                value = self._writer.drawer(self._focus).spliced(value, self._style)
            else:
                value = self._plain(step.move, step.move.types[index])
            self._steps[at] = replace(
                step, arguments=(*step.arguments[:index], value, *step.arguments[index + 1 :])
            )
        return tuple(self._steps)

    def _receiver(self) -> Kept:
        focus = self._focus
        kinds = [kind for kind, methods in self._cast.methods.items() if focus in methods]
        given = {
            leaf.slot
            for step in self._steps
            for leaf in leaves(step.arguments[step.move.entry.has_receiver :])
            if isinstance(leaf, Kept)
        }
        for step in self._steps:
            if step.move.makes in kinds and step.slot not in given:
                return Kept(step.slot)
        return self._made_by(
            self._choice([maker for kind in kinds for maker in self._writer.allowed(self._cast.makers[kind])])
        )

    def _exercise(self, receiver: Kept, count: int) -> None:
        """Each script uses only some methods, so that some scripts fill an object and others drain it."""
        random, methods = self._random, self._public_methods(receiver)
        changing = [move for move in methods if not move.is_observer]
        chosen = [move for move in methods if random.random() < 0.5] + random.sample(
            changing, min(len(changing), 1)
        ) * 3
        for _ in range(count if methods else 0):
            with suppress(_Stuck):
                self._call(random.choice(chosen or methods), receiver)

    def _use_globals(self, companions: Sequence[Move]) -> None:
        random = self._random
        chosen = [move for move in companions if random.random() < 0.6] or companions
        for _ in range(random.choice((*_LENGTHS, _MOST_STEPS // 2))):
            with suppress(_Stuck):
                self._call(random.choice(chosen), None)

    def _observe(self, receiver: Kept) -> None:
        methods = self._public_methods(receiver)
        quiet = [move for move in methods if move.is_observer]
        asking = [
            move for move in methods if not move.is_observer and not move.classes.keys() - _receivers(move)
        ]
        sample = self._random.sample
        for move in [*sample(asking, min(len(asking), 1)), *sample(quiet, min(len(quiet), _OBSERVERS))]:
            with suppress(_Stuck):
                self._call(move, receiver)

    def _public_methods(self, receiver: Kept) -> list[Move]:
        class_ = next(step.move.makes for step in self._steps if step.slot == receiver.slot)
        methods = self._writer.allowed(self._cast.methods[class_]) if class_ else []
        return [
            move for move in methods if not (move.entry.is_private or move.makes or kin.is_hash(move.entry))
        ]

    def _call(self, move: Move, receiver: Kept | None) -> None:
        if len(self._steps) > _MOST_STEPS:
            raise _Stuck
        if kin.is_hash(move.entry):
            self._hash_two(move, receiver or self._object(*move.classes.values()))
        elif receiver and move.entry.has_receiver:
            self._steps.append(Step(move, self._arguments(move, receiver)))
        else:
            self._steps.append(Step(move, self._arguments(move, None)))

    def _hash_two(self, move: Move, first: Kept) -> None:
        second = self._twin(first)
        equalities = [
            each for each in self._writer.allowed(list(self._cast.moves.values())) if _compares_objects(each)
        ]
        alike = [each for each in equalities if each.classes == move.classes]
        self._steps += [Step(each, (first, second)) for each in alike[:1]]
        self._steps += [Step(move, (first,)), Step(move, (second,))]

    def _arguments(self, move: Move, receiver: Kept | None) -> tuple[Value, ...]:
        random, is_focus = self._random, move is self._focus
        if receiver and is_focus and _compares_objects(move) and random.random() < 0.15:
            is_open = (
                not move.source.harness.enforces_types or move.entry.parameters[1].type == types.Dynamic()
            )
            return receiver, random.choice((receiver, None, 7) if is_open else (receiver,))
        accepted = self._writer.accepted[move]
        if accepted and random.random() < 0.3:
            return random.choice(accepted)
        has_sequence = (
            any(isinstance(each, types.ListOf | types.Str) for each in move.types) and len(move.types) > 1
        )
        is_alone = move.entry.stands_alone
        if move.types[bool(receiver) :] and random.random() < (
            0.6 if has_sequence and (is_alone or move.makes) else 0.3 * is_focus
        ):
            drawn = list(self._writer.related_arguments(move, is_extreme=random.random() < 0.12))
        else:
            drawn = [receiver] if receiver else []
            drawn += [self._plain(move, type_) for type_ in move.types[len(drawn) :]]
        for at, parameter in enumerate(move.entry.parameters):
            if parameter.expects_null and not holds_object(move.types[at]) and random.random() < 0.15:
                drawn[at] = None
        arguments: list[Value] = [receiver] if receiver else []
        for value, type_ in list(zip(drawn, move.types, strict=True))[len(arguments) :]:
            alike = [
                each for each, other in zip(arguments, move.types, strict=False) if _is_alike(other, type_)
            ]
            is_twin = isinstance(next(iter(alike), None), Kept) and not move.makes and random.random() < 0.4
            twin = alike[0] if is_twin else None
            arguments.append(self._twin(twin) if isinstance(twin, Kept) else self._filled(move, value, type_))
        return tuple(arguments)

    def _plain(self, move: Move, type_: Type) -> Value:
        """Often a value that the script has used before, as a key to look up must be, or a small index."""
        random, style = self._random, self._style
        kind = _KINDS.get(type(type_))
        chance = random.random()
        recent = self._steps[-12:] if chance < (0.15 if move.makes else 0.35) else ()
        if used := [leaf for step in recent for leaf in step.leaves if type(leaf) is kind]:
            value = random.choice(used)
            return fit(value, type_) if isinstance(value, int) else value
        if kind is int and chance < 0.6:
            return random.randint(1, 6) if move.makes else random.randint(0, min(len(self._steps), 5))
        size = min(style.size, 5) if isinstance(type_, types.Str) or holds_object(type_) else style.size
        return self._writer.drawer(move).value(
            type_, style, random.randint(min(size, 1), size), depth=random.randint(0, 1)
        )

    def _filled(self, move: Move, value: Value, type_: Type) -> Value:
        """The value with a new object wherever its type has one."""
        if not holds_object(type_):
            return value
        match type_:
            case types.Opaque(name):
                return self._object(move.classes[name])
            case types.OptionalOf(types.Opaque(name)):
                return self._object_or_null(move.classes[name], value is None and move.may_be_null(type_))
            case types.OptionalOf(item):
                return None if value is None else self._filled(move, value, item)
            case types.ListOf(item) | types.SetOf(item):
                is_link = any(each in self._making for each in move.classes.values())
                count = min(self._nodes_left, self._random.randint(0, 3)) if is_link else _MOST_OBJECTS
                bare = item.item if isinstance(item, types.OptionalOf) else item
                items = [
                    self._filled(move, 0 if each is None else each, bare) for each in children(value)[:count]
                ]
                return items if isinstance(type_, types.ListOf) else Members(items)
            case types.MapOf(key, item) if isinstance(value, Entries):
                return Entries(
                    [(self._filled(move, a, key), self._filled(move, b, item)) for a, b in value.pairs[:5]]
                )
            case types.TupleOf(items):
                return tuple(
                    self._filled(move, each, item) for each, item in zip(children(value), items, strict=True)
                )
        raise _Stuck

    def _object_or_null(self, class_: Class, wants_null: bool) -> Value:
        if any(class_ in lineage(each) for each in self._making):
            is_null = self._nodes_left <= 0 or (links_of(class_) > 1 and self._random.random() < 0.35)
        else:
            is_null = wants_null and self._random.random() < 0.6
            self._nodes_left = self._nodes_left if self._making else self._random.randint(1, _MOST_OBJECTS)
        return None if is_null else self._object(class_)

    def _object(self, class_: Class, *_: Class) -> Kept:
        makers = self._makers(class_)
        # Past the budget, only what needs no more objects is made.
        simple = (
            [maker for maker in makers if not maker.classes] if self._nodes_left <= 0 and self._making else []
        )
        is_outermost, start = not self._making, len(self._steps)
        is_tangled = self._is_tangled and is_outermost and links_of(class_) > 0
        earlier = [Kept(step.slot) for step in self._steps if is_tangled and step.move.makes is class_]
        if earlier and self._random.random() < 0.6:
            return self._random.choice(earlier)
        made = self._made_by(self._choice(simple or makers))
        if is_tangled:
            self._steps += tangles(self._cast, class_, made, self._steps[start:], self._random)
        if is_outermost and len(self._steps) < _MOST_STEPS // 3:
            self._making.append(class_)
            self._exercise(made, self._random.choice((0, 0, 1, 2, 3, 5)))
            self._making.pop()
        return made

    def _makers(self, class_: Class) -> list[Move]:
        return [
            maker
            for kind in self._cast.kinds.get(class_, ())
            for maker in self._writer.allowed(self._cast.makers[kind])
        ]

    def _made_by(self, maker: Move) -> Kept:
        assert maker.makes is not None
        if len(self._making) > _DEEPEST or len(self._steps) > _MOST_STEPS:
            raise _Stuck
        receiver = (
            self._object(maker.entry.owner)
            if maker.entry.has_receiver and maker.entry.owner and not self._making
            else None
        )
        self._making.append(maker.makes)
        self._nodes_left -= 1
        try:
            arguments = self._arguments(maker, receiver)
            made = Kept(self._free_slot())
            self._steps.append(Step(maker, arguments, made.slot))
            for setter in self._writer.allowed(self._cast.setters[maker.makes]):
                given = {parameter.name for parameter in maker.entry.parameters}
                if setter.entry.name not in given and not (maker.classes and holds_object(setter.types[1])):
                    value = self._filled(setter, self._plain(setter, setter.types[1]), setter.types[1])
                    self._steps += [Step(setter, (made, value))] * (value is not None)
        finally:
            self._making.pop()
        return made

    def _twin(self, original: Kept) -> Kept:
        """An object made by the same steps, or by nearly the same."""
        slots, own = {original.slot}, list[Step]()
        for step in reversed(self._steps):
            first = step.arguments[0] if step.move.entry.has_receiver else None
            if step.slot in slots or (isinstance(first, Kept) and first.slot in slots):
                own.insert(0, step)
                slots |= step.needs
        if len(self._steps) + len(own) > _MOST_STEPS:
            raise _Stuck
        start, copies = len(self._steps), dict[int, int]()
        for step in own:
            arguments = tuple(
                with_objects(each, lambda kept: Kept(copies.get(kept.slot, kept.slot)))
                for each in step.arguments
            )
            copies[step.slot] = self._free_slot() if step.slot else 0
            self._steps.append(Step(step.move, arguments, copies[step.slot]))
        open_ = [
            at for at in range(start, len(self._steps)) if self._steps[at].slot or self._random.random() < 0.3
        ]
        if self._random.random() < 0.65:
            self.changed(self._random.choice(open_))
        return Kept(copies[original.slot])

    def _free_slot(self) -> int:
        return max((step.slot for step in self._steps), default=0) + 1

    def _choice(self, makers: Sequence[Move]) -> Move:
        if not makers:
            raise _Stuck
        return self._random.choice(makers)


def _compares_objects(move: Move) -> bool:
    return kin.is_equality(move.entry) and holds_object(move.types[1])


def _receivers(move: Move) -> set[str]:
    """The name of its receiver's class, unless it takes more objects."""
    owner = move.entry.owner
    takes_more = any(map(holds_object, move.types[move.entry.has_receiver :]))
    return {owner.name} if owner and not takes_more else set()


def _is_alike(first: Type, second: Type) -> bool:
    return object_type(first) is not None and object_type(first) == object_type(second)
