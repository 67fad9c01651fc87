"""Translating code in memory. The engines and the checker are slow to load, so each does on first use."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple, get_args

from msgspec.structs import replace

from transglot.api.finding import read_code
from transglot.api.nesting import room_to_recurse
from transglot.api.report import FileReport, FunctionReport, Report, Texts
from transglot.checker import sharing_work
from transglot.diagnostics import UsageError
from transglot.languages import require_language, syntax_of
from transglot.languages.layout import layout_of

Engine = Literal["auto", "rules", "neural"]
MAX_BEAM = 50
DEFAULT_STEM = "Main"
_NOT_CHECKED = "checking was switched off"


@dataclass(frozen=True)
class Options:
    target: str
    engine: Engine = "auto"
    beam: int | None = None
    model: Path | None = None
    check: bool = True
    sandbox: bool = True
    exact: bool = False
    """The rules guard every corner, also those that only unusual inputs reach."""
    stdin: Sequence[str] = ()
    """Sample inputs on which programs are checked."""

    def __post_init__(self) -> None:
        require_language(self.target)
        if self.engine not in get_args(Engine):
            raise UsageError(f"unknown engine {self.engine!r}; choose among {', '.join(get_args(Engine))}")
        if self.beam is not None and not 1 <= self.beam <= MAX_BEAM:
            raise UsageError(f"the beam must be from 1 to {MAX_BEAM}")

    @property
    def beam_size(self) -> int:
        """More candidates pay where the checker can choose among them."""
        return self.beam or (5 if self.check else 1)


class Source(NamedTuple):
    code: str
    language: str
    path: str
    stem: str = DEFAULT_STEM
    """Of the file to be written. In a folder, with the folders that lead to it."""


class Project(NamedTuple):
    """Files that use each other, or one that stands alone."""

    sources: Sequence[Source]
    support: str = "support"
    """The name for a file of the helpers that they share."""


class Translated(NamedTuple):
    """What became of a project."""

    files: dict[str, str]
    """Code by relative path, with what the target needs besides the files that were asked for."""
    reports: list[FileReport]
    is_transient: bool = False
    """It met trouble that may pass, such as a time-out or a full disk."""


class Translation(NamedTuple):
    code: str
    report: Report


def translate(
    code: str,
    source: str,
    target: str,
    *,
    engine: Engine = "auto",
    beam: int | None = None,
    model: str | Path | None = None,
    check: bool = True,
    sandbox: bool = True,
    exact: bool = False,
    name: str = DEFAULT_STEM,
    stdin: Sequence[str] = (),
) -> Translation:
    """Translate a whole file or bare functions. `name` is the file's stem, and so Java's class name.

    A program that reads input is checked on each text of `stdin`.
    """
    samples = [stdin] if isinstance(stdin, str) else stdin
    options = Options(
        target, engine, beam, None if model is None else Path(model), check, sandbox, exact, samples
    )
    text = read_code(code, source, "<code>")
    [(translated, report)] = translate_sources([Source(text, source, "<code>", name)], options)
    return Translation(translated, Report([report]))


def translate_sources(sources: Sequence[Source], options: Options) -> list[tuple[str, FileReport]]:
    """Many files that stand alone, at once, so that the model and the compilers work in batches."""
    done = translate_projects([Project([each]) for each in sources], options)
    return [(next(iter(each.files.values())), each.reports[0]) for each in done]


def translate_projects(projects: Sequence[Project], options: Options) -> list[Translated]:
    for source in (each for project in projects for each in project.sources):
        if require_language(source.language) == options.target:
            raise UsageError(f"{source.path}: is already {options.target}")
    with room_to_recurse(), sharing_work() if options.check else nullcontext():
        done = list((_by_model if options.engine == "neural" else _by_rules)(projects, options))
    formatted = iter(layout_of(options.target).format_all([c for each in done for c in each.files.values()]))
    for project, (files, reports, _) in zip(projects, done, strict=True):
        by_stem = defaultdict[str, list[str]](list)
        for path in files:
            files[path] = next(formatted)
            by_stem[path.rpartition(".")[0]].append(files[path])
        for source, report in zip(project.sources, reports, strict=True):
            assert report.texts
            report.texts.translation = "\n".join(by_stem[source.stem])
    return done


def _by_model(projects: Sequence[Project], options: Options) -> Iterator[Translated]:
    from transglot.api import choosing, neural_engine
    from transglot.api.assembly import assemble, reports
    from transglot.api.drafts import Draft

    drafts = {
        each: Draft.of(each.code, PurePosixPath(each.stem).name, each.language, options.target)
        for project in projects
        for each in project.sources
    }
    neural_engine.propose(list(drafts.values()), options.beam_size, options.model)
    if options.check:
        choosing.choose(list(drafts.values()), options.sandbox)
    choosing.leave_unchecked(list(drafts.values()), _NOT_CHECKED)
    suffix = syntax_of(options.target).suffixes[0]
    for sources, _ in projects:
        yield Translated(
            {each.stem + suffix: assemble(drafts[each]) for each in sources},
            [_report(each, reports(drafts[each]), options.target, {}) for each in sources],
            any(drafts[each].met_trouble for each in sources),
        )


def _by_rules(projects: Sequence[Project], options: Options) -> Iterator[Translated]:
    from transglot.api.programs import Program
    from transglot.rules import Caution, File, Request, numbered

    always, programs = Caution.EXACT if options.exact else Caution.NONE, []
    completed = {
        only: layout_of(only.language).completed(only.code) for (only, *rest), _ in projects if not rest
    }
    for sources, support in projects:
        files = numbered(File(completed[e][0] if e in completed else e.code, e.path, e.stem) for e in sources)
        request = Request(files, sources[0].language, options.target, always, support=support)
        programs.append(Program(request, options.stdin))
    if options.check:
        from transglot.api import refining

        programs = refining.checked(programs, options.sandbox)
    needy = [each for each in programs if any(entry.needs_model for entry in each.entries)]
    if needy and options.engine == "auto":
        from transglot.api.fallback import ask_the_model

        ask_the_model(needy, options.beam_size, options.model, options.check, options.sandbox)
    for (sources, _), program in zip(projects, programs, strict=True):
        reports = program.reports("" if options.check else _NOT_CHECKED)
        if sources[0] in completed and (nodes := completed[first := sources[0]][1]):
            reports[first.path] = [
                replace(each, notes=[*each.notes, *map(str, nodes)])
                for each in reports[first.path]
                if each.line <= first.code.count("\n") + 1
            ]
        names = program.target_names()
        own = [_report(each, reports[each.path], options.target, names[each.path]) for each in sources]
        for file in own:
            if message := program.compiler_messages.get(file.source):
                file.error = f"{file.source}: its translation does not compile: {message}"
        yield Translated(program.texts(), own, bool(program.troubles))


def _report(
    source: Source, functions: list[FunctionReport], target: str, names: dict[str, str]
) -> FileReport:
    """Its translation is filled in once that is formatted."""
    return FileReport(
        source.path, None, functions, texts=Texts(source.language, source.code, target, "", names)
    )
