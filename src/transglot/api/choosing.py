"""Settling on one candidate for each unit: functions by the checker, top-level code by the compiler."""

from collections.abc import Sequence

from transglot.api.assembly import assemble
from transglot.api.drafts import Draft, Unit
from transglot.api.wording import GLOBAL_NOT_RUN
from transglot.checker import Choice, FileJob, FunctionJob, Verdict, choose_candidates
from transglot.languages import running
from transglot.languages.layout import Role
from transglot.languages.toolchains import toolchain_of
from transglot.sandbox import Sandbox, Unavailable

_NOT_RUN = {
    Role.GLOBAL: GLOBAL_NOT_RUN,
    Role.ENTRY: "the entry point is not run",
}


def leave_unchecked(drafts: Sequence[Draft], reason: str) -> None:
    for unit in (unit for draft in drafts for unit in draft.units if unit.candidates):
        unit.verdict = unit.verdict or Verdict("unchecked", reason)


def choose(drafts: Sequence[Draft], sandbox: bool) -> None:
    """All drafts have one target language."""
    if not drafts:
        return
    _choose_top_level(drafts, Role.GLOBAL, sandbox)
    functions = [[u for u in draft.units if u.item.role is Role.FUNCTION and u.name] for draft in drafts]
    jobs = [_file_job(draft, units) for draft, units in zip(drafts, functions, strict=True)]
    for draft, units, choices in zip(
        drafts, functions, choose_candidates(jobs, sandbox=sandbox), strict=True
    ):
        for unit, choice in zip(units, choices, strict=True):
            if unit.candidates:
                _settle(draft, unit, choice)
    _choose_top_level(drafts, Role.ENTRY, sandbox)


def _file_job(draft: Draft, units: Sequence[Unit]) -> FileJob:
    functions = [
        FunctionJob(unit.item.function.qualified_name, unit.item.function.line, unit.name, unit.candidates)
        for unit in units
        if unit.item.function
    ]
    preamble = (
        u.candidates[u.chosen] for u in draft.units if u.item.role is Role.GLOBAL and u.chosen is not None
    )
    return FileJob(
        draft.source.syntax.name,
        draft.code,
        draft.target.syntax.name,
        functions,
        "\n".join([*draft.support, *preamble]),
    )


def _settle(draft: Draft, unit: Unit, choice: Choice) -> None:
    if choice.index is not None:
        unit.chosen, unit.verdict = choice.index, choice.verdict
    elif missing := sorted(draft.outside_names(unit) - draft.names.keys() - draft.class_names()):
        # No translation could compile without these, so its failure says nothing against this one.
        unit.verdict = Verdict("unchecked", f"it uses {', '.join(missing)}, which the file does not define")
    else:
        unit.refuse(choice.verdict.reason, choice.verdict.compiler_message)
    if unit.verdict and choice.verdict.is_transient:
        unit.verdict = unit.verdict.transient()


def _choose_top_level(drafts: Sequence[Draft], role: Role, confined: bool) -> None:
    """Keep the best candidate with which the file compiles. A file's units are tried in their order."""
    queues = [
        (d, [u for u in d.units if u.item.role is role and u.candidates and not u.verdict]) for d in drafts
    ]
    units = [unit for _, queue in queues for unit in queue]
    if not units:
        return
    try:
        with Sandbox(confined) as sandbox:
            toolchain = toolchain_of(drafts[0].target.syntax.name, sandbox)
            while queues := [(draft, queue) for draft, queue in queues if queue]:
                results = toolchain.compile([_trial(draft, queue[0]) for draft, queue in queues])
                for (_, queue), result in zip(queues, results, strict=True):
                    if _is_settled(queue[0], result):
                        queue.pop(0)
    except Unavailable as error:
        for unit in units:
            unit.verdict = unit.verdict or Verdict("unchecked", str(error)).transient()


def _is_settled(unit: Unit, result: running.Program | running.CompileError) -> bool:
    if isinstance(result, running.Program):
        unit.verdict = Verdict("unchecked", _NOT_RUN[unit.item.role])
    elif unit.chosen is not None and unit.chosen + 1 < len(unit.candidates):
        unit.chosen += 1
    else:
        unit.refuse("no candidate compiles", result.message)
    return unit.verdict is not None


def _trial(draft: Draft, unit: Unit) -> running.Unit:
    """The unit with all that it may rely on, as a program."""
    target = draft.target
    if unit.item.role is Role.ENTRY:
        code = assemble(draft)
    else:
        earlier = [u for u in draft.units if u.item.role is Role.GLOBAL and (u.verdict or u is unit)]
        blocks = [u.candidates[u.chosen] for u in earlier if u.chosen is not None]
        code = target.file(draft.stem, [*blocks, target.entry("")])
    return running.Unit(code, target.file_stem(draft.stem))
