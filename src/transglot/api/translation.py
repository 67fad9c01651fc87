"""Translating code: draft, propose, choose, assemble."""

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple, get_args

from transglot.api import choosing
from transglot.api.assembly import assemble, reports
from transglot.api.drafts import Draft
from transglot.api.report import FileReport, Report
from transglot.diagnostics import UsageError
from transglot.files import decode_source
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


class Translated(NamedTuple):
    """What became of files that use each other."""

    files: dict[str, str]
    """Code by relative path, with what the target needs besides the files that were asked for."""
    reports: list[FileReport]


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
    options = Options(
        target, engine, beam, None if model is None else Path(model), check, sandbox, exact, stdin
    )
    text = decode_source(code.encode(errors="surrogatepass"), "<code>")
    [(translated, report)] = translate_sources([Source(text, source, "<code>", name)], options)
    return Translation(translated, Report([report]))


def translate_sources(sources: Sequence[Source], options: Options) -> list[tuple[str, FileReport]]:
    """Many files that stand alone, at once, so that the model and the compilers work in batches."""
    done = translate_programs([[each] for each in sources], options)
    return [(next(iter(each.files.values())), each.reports[0]) for each in done]


def translate_programs(
    programs: Sequence[Sequence[Source]],
    options: Options,
    wanted: Collection[str] | None = None,
    support: Sequence[str] = (),
) -> list[Translated]:
    """`wanted` are the paths to check, if not all. `support` names each program's file of helpers."""
    for source in (each for program in programs for each in program):
        if require_language(source.language) == options.target:
            raise UsageError(f"{source.path}: is already {options.target}")
    done = (
        _by_model(programs, options)
        if options.engine == "neural"
        else _by_rules(programs, options, wanted, support)
    )
    paths = [(each.files, path) for each in done for path in each.files]
    with ThreadPoolExecutor() as pool:  # the formatters are programs of their own
        formatted = pool.map(layout_of(options.target).format, (files[path] for files, path in paths))
        for (files, path), code in zip(paths, list(formatted), strict=True):
            files[path] = code
    return done


def _by_model(programs: Sequence[Sequence[Source]], options: Options) -> list[Translated]:
    from transglot.api import neural_engine

    sources, suffix = (
        [each for program in programs for each in program],
        syntax_of(options.target).suffixes[0],
    )
    drafts = [Draft.of(e.code, PurePosixPath(e.stem).name, e.language, options.target) for e in sources]
    neural_engine.propose(drafts, options.beam_size, options.model)
    if options.check:
        choosing.choose(drafts, options.sandbox)
    choosing.leave_unchecked(drafts, _NOT_CHECKED)
    done = iter(drafts)
    return [
        Translated(
            {source.stem + suffix: assemble(draft) for source, draft in pairs},
            [FileReport(source.path, None, reports(draft)) for source, draft in pairs],
        )
        for pairs in ([(source, next(done)) for source in program] for program in programs)
    ]


def _by_rules(
    sources: Sequence[Sequence[Source]],
    options: Options,
    wanted: Collection[str] | None,
    support: Sequence[str],
) -> list[Translated]:
    from transglot.api import fallback, refining
    from transglot.api.programs import Program
    from transglot.rules import Caution, File, Request, numbered

    always, programs = Caution.EXACT if options.exact else Caution.NONE, []
    for at, own in enumerate(sources):
        files = numbered(File(each.code, each.path, each.stem) for each in own)
        request = Request(
            files, own[0].language, options.target, always, support=support[at] if support else "support"
        )
        programs.append(Program(request, options.stdin, wanted))
    if options.check:
        programs = refining.checked(programs, options.sandbox)
    if options.engine == "auto":
        fallback.ask_the_model(programs, options.beam_size, options.model, options.check, options.sandbox)
    otherwise = "the checker does not know it" if options.check else _NOT_CHECKED
    return [
        Translated(
            each.texts(), [FileReport(path, None, own) for path, own in each.reports(otherwise).items()]
        )
        for each in programs
    ]
