"""Reading out of turn: a template's instance appears late, and a caller may need its callee's body early."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from tree_sitter import Node

from transglot.ir import nodes as n
from transglot.ir.classes import link_overrides
from transglot.ir.refusal import Refusal
from transglot.ir.types import Type
from transglot.languages.reading.brace_files import Phase, Subject
from transglot.languages.reading.orders import Orders
from transglot.languages.reading.spaces import Space


class Scheduling(Orders):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self._phase, self._is_out_of_turn = Phase.IMPORTS, False
        self.aliases: dict[str, Type] = {}
        """The type parameters in sight, and the typedefs of the function that is being read."""
        self._about = defaultdict[object, list[tuple[Phase, Callable[[], None]]]](list)

    def run_tasks(self) -> None:
        self._phase, self._is_out_of_turn = Phase.IMPORTS, False
        super().run_tasks()

    def later(
        self,
        phase: Phase,
        subject: Subject,
        space: Space,
        action: Callable[[], object],
        node: Node | None = None,
    ) -> None:
        is_started = False

        def once() -> None:
            nonlocal is_started
            self._phase = self._phase if self._is_out_of_turn else max(self._phase, phase)
            if not is_started:
                is_started, self.aliases = True, generics_in(space)
                try:
                    action()
                except Refusal:
                    is_started = False  # A global is tried again.
                    raise

        super().later(phase, subject, space, once, node)
        for key in (subject, space):
            self._about[key].append((phase, partial(self._run, self._tasks[phase][-1])))

    @contextmanager
    def out_of_turn(self) -> Iterator[None]:
        """What is being read is put aside."""
        state = dict(vars(self))
        self._is_out_of_turn, self._read, self._doc, self.caught = True, {}, None, []
        try:
            yield
        finally:
            vars(self).update(state)

    def read_now(self, about: n.Function | Space, last: Phase) -> None:
        """Bring a function, or the members of a class, up to this phase."""
        with self.out_of_turn():
            for phase, run in sorted(self._about[about], key=lambda each: each[0]):
                if phase <= last:
                    run()

    @contextmanager
    def catching_up(self, last: Phase = Phase.GLOBALS) -> Iterator[None]:
        """What is collected inside is read as far as the rest has been, up to `last`, and then with it."""
        with self.out_of_turn():
            queues, self._tasks, count = self._tasks, {phase: [] for phase in Phase}, len(self.module.classes)
            yield
            for phase, tasks in self._tasks.items():
                if phase > min(self._phase, last):
                    queues[max(phase, self._phase)] += tasks
                    continue
                for task in tasks:
                    self._run(task)
                if phase is Phase.CLASSES and any(each.bases for each in self.module.classes[count:]):
                    link_overrides(self.module.functions, compares_types=True)


def generics_in(space: Space) -> dict[str, Type]:
    """Those of the classes around come first."""
    return {name: type_ for each in reversed(list(space.outwards())) for name, type_ in each.generics.items()}
