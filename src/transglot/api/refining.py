"""Getting the plainest translation that the check accepts out of the rules.

The first attempt leaves out the guards that only unusual inputs need. A function that the check then finds
fault with is written again with each `Caution`, and gets the first that mends it. One that does not compile
is left out, so that the rest of its file does.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from transglot.api.programs import Entry, Program, headings
from transglot.api.report import MODULE, STATUSES
from transglot.checker import FunctionVerdict, PortJob, check_ports, try_types
from transglot.checker.source import first_line
from transglot.ir.refusal import TOO_WIDE
from transglot.ir.types import Type
from transglot.languages import syntax_of
from transglot.rules import Caution, Request, Role, idle_cautions

_CAUTIONS = (
    Caution.DOMAIN, Caution.INDEXES, Caution.WIDTH, Caution.ORDER, Caution.INFINITY, Caution.EXACT,
    Caution.NUMBERS,
)  # fmt: skip
_MOST_ROUNDS = 3
"""Mending a function can bring out a fault in its callers."""
_BROKEN = "this code: what they make of it does not compile"
_TOP_LEVEL = 0


def checked(programs: Sequence[Program], sandbox: bool) -> list[Program]:
    programs = _with_tried_types(programs, sandbox)
    check(programs, sandbox)
    programs = _without_broken(programs, sandbox)
    tried: list[set[object]] = [set() for _ in programs]
    for _ in range(_MOST_ROUNDS):
        variants = [list(_variants(program, done)) for program, done in zip(programs, tried, strict=True)]
        if not any(variants):
            break
        origins = {each: program for program, group in zip(programs, variants, strict=True) for each in group}
        check(list(origins), sandbox, origins)
        programs = [_best(program, group) for program, group in zip(programs, variants, strict=True)]
        check(programs, sandbox)
    return _without_broken(programs, sandbox)


def check(
    programs: Sequence[Program], sandbox: bool, origins: Mapping[Program, Program] | None = None
) -> None:
    """Give a result to each entry that can have one and lacks it.

    Variants have `origins`. Only what they vary is checked, and on objects only as far as it was at fault.
    """
    asked = [
        (program, *each) for program in programs for each in _jobs(program, (origins or {}).get(program))
    ]
    answers = check_ports([job for _, _, job, _ in asked], sandbox=sandbox)
    for (program, path, _, entries), verdicts in zip(asked, answers, strict=True):
        if any(each.verdict.is_transient for each in verdicts):
            program.troubles.add(path)
        waiting = defaultdict[object, list[FunctionVerdict]](list)
        for each in verdicts:
            waiting[MODULE if each.name == MODULE else (each.line, each.name.rpartition(".")[2])].append(each)
        for entry in entries:
            own = waiting[(entry.heading.line, entry.heading.name) if entry.heading else MODULE]
            entry.result = own.pop(0) if own else None
        program.compiler_messages[path] = first_line(
            "".join(e.verdict.compiler_message for e in waiting[MODULE])
        )


def _jobs(program: Program, origin: Program | None) -> Iterator[tuple[str, PortJob, list[Entry]]]:
    is_variant = origin is not None
    request, by_file = program.request, defaultdict[str, list[Entry]](list)
    for entry in program.entries:
        by_file[entry.file.path].append(entry)
    sources, targets = {each.path: each.code for each in request.files}, None
    for file in request.files:
        own = by_file[file.path]
        live = [each for each in own if each.is_live]
        varied = (each for each in live if not is_variant or each.outcome.place.line in request.cautions)
        entries = [each for each in varied if not each.result]
        if any(each.outcome.is_member for each in entries):
            entries += [each for each in own if each.needs_no_code]
        lines = {each.heading.line if each.heading else _TOP_LEVEL for each in entries}
        # Fields, globals and stubs are compiled only if a function that is run needs them, or with the whole.
        has_more = any(not each.is_live or each.outcome.is_member for each in own)
        is_due = bool(entries) or file.path not in program.compiler_messages
        if has_more and is_due and not is_variant and all(each.heading for each in live):
            lines.add(_TOP_LEVEL)
        if not lines:
            continue
        targets = targets or program.texts(with_notices=False)
        path = file.output + syntax_of(request.target).suffixes[0]
        job = PortJob(
            request.source, file.code, request.target, targets[path],
            names={(h.line, h.name): e.outcome.name for e in live if (h := e.heading) and e.outcome.name},
            lines=lines, stdin=program.stdin,
        )  # fmt: skip
        if origin and _has_classes(origin):
            earlier = (each for each in origin.entries if each.file.path == file.path)
            job = replace(
                job, witnesses={e.heading.line: e.result.witnesses for e in earlier if e.heading and e.result}
            )
        if len(sources) > 1:
            job = replace(
                job, source_path=file.path, target_path=path, source_files=sources, target_files=targets
            )
        yield file.path, job, entries


def _has_classes(program: Program) -> bool:
    return any(each.outcome.is_member for each in program.entries)


def _under(program: Program, request: Request) -> Program:
    return Program(request, program.stdin, troubles=program.troubles)


def _with_tried_types(programs: Sequence[Program], sandbox: bool) -> list[Program]:
    asked = [(program, file) for program in programs for file in program.request.files]
    found = try_types([(program.request.source, file.code) for program, file in asked], sandbox=sandbox)
    tried = defaultdict[Program, dict[int, Sequence[Type]]](dict)
    for (program, file), types in zip(asked, found, strict=True):
        for each in headings(program.request.source, file.code) if types else ():
            tried[program].update(
                {each.first_line + file.offset: types[each.line]} if each.line in types else {}
            )
    return [_under(each, replace(each.request, parameter_types=tried[each])) for each in programs]


def _without_broken(programs: Sequence[Program], sandbox: bool) -> list[Program]:
    def mended(program: Program) -> Program:
        broken = [each for each in program.entries if each.is_live and each.result and each.result.is_broken]
        if not broken:
            return program
        refused = {**program.request.refused, **{each.outcome.place: _BROKEN for each in broken}}
        again = _under(program, replace(program.request, refused=refused))
        results = {each.key: each.result for each in program.entries if not each.is_live}
        results |= {each.key: each.result for each in broken}
        for entry in again.entries:
            entry.result = results.get(entry.key)
        return again

    for _ in range(_MOST_ROUNDS):
        if (again := list(map(mended, programs))) == list(programs):
            break
        check(programs := again, sandbox)
    return list(programs)


def _fault(entry: Entry) -> int:
    """Zero for a function with which nothing is wrong."""
    result = entry.result
    doubts = result.is_doubted + result.outgrows + 4 * result.is_broken if result else 0
    return 2 * STATUSES.index(entry.verdict().status) + doubts


def _lines(program: Program, entries: Sequence[Entry]) -> list[int]:
    """The fault of a whole program or class may lie in any function that is not verified."""
    is_wide = any(each.outcome.role is Role.ENTRY or each.outcome.is_member for each in entries)
    others = (each for each in program.entries if is_wide and each.verdict().status != "verified")
    return [each.outcome.place.line for each in (*entries, *others)]


def _variants(program: Program, done: set[object]) -> Iterator[Program]:
    """Those whose code differs, for the functions at fault that have not had their turn."""
    results = [
        (each, each.result)
        for each in program.entries
        if each.key not in done and each.is_live and each.result
    ]
    wrong = [each for each, result in results if result.verdict.status == "mismatch" or result.is_doubted]
    growing = [each for each, result in results if result.outgrows]
    growing += [
        each
        for each in program.entries
        if each.key not in done and each.outcome.refusal and each.outcome.refusal.construct == TOO_WIDE
    ]
    done.update(each.key for each in (*wrong, *growing))
    idle = idle_cautions(program.request) if wrong else Caution.NONE
    choices = [
        dict.fromkeys(_lines(program, wrong), each) for each in _CAUTIONS if wrong and each not in idle
    ]
    choices += [
        dict.fromkeys(_lines(program, wrong + growing), Caution.UNBOUNDED | more)
        for more in (Caution.NONE, Caution.DOMAIN | Caution.INDEXES)
        if wrong or growing
    ]
    seen = [_code(program)] if choices else []
    for cautions in choices:
        variant = _under(program, replace(program.request, cautions={**program.request.cautions, **cautions}))
        if _code(variant) not in seen:
            seen.append(_code(variant))
            yield variant


def _code(program: Program) -> list[str]:
    return [piece.code for written in program.output.files for piece in written.pieces]


def _best(program: Program, variants: Sequence[Program]) -> Program:
    """Each function as in the first variant that does best by it, and that breaks no other."""
    own, cautions = {each.key: each for each in program.entries}, dict(program.request.cautions)
    by_key = {variant: {each.key: each for each in variant.entries} for variant in variants}
    sound = [
        variant
        for variant, entries in by_key.items()
        if all(each.is_live or not own[key].is_live for key, each in entries.items() if key in own)
    ]
    for key, entry in own.items():
        rivals = [each for each in sound if key in by_key[each] and by_key[each][key].result]
        best = min(rivals, key=lambda each: _fault(by_key[each][key]), default=None)
        if best and _fault(by_key[best][key]) < _fault(entry):
            for line in _lines(program, [entry]):
                cautions[line] = cautions.get(line, Caution.NONE) | best.request.cautions.get(
                    line, Caution.NONE
                )
    if cautions == program.request.cautions:
        return program
    mixed = _under(program, replace(program.request, cautions=cautions))
    mixed.compiler_messages = dict(program.compiler_messages)
    same = next((variant for variant in variants if _code(variant) == _code(mixed)), None)
    same = None if _has_classes(program) else same
    for entry in mixed.entries:
        known = by_key[same].get(entry.key) if same and entry.is_live else own.get(entry.key)
        entry.result = known.result if known and (same or not entry.is_live) else None
    return mixed
