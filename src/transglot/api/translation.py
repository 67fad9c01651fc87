"""Translating code: draft, propose, choose, assemble."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from transglot.api import choosing, fallback
from transglot.api.assembly import assemble, reports
from transglot.api.drafts import Draft
from transglot.api.report import FileReport, Report
from transglot.diagnostics import UsageError
from transglot.files import decode_source
from transglot.languages import require_language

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
    stem: str = DEFAULT_STEM  # of the file to be written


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
) -> Translation:
    """Translate a whole file or bare functions. `name` is the file's stem, and so Java's class name."""
    options = Options(target, engine, beam, None if model is None else Path(model), check, sandbox, exact)
    text = decode_source(code.encode(errors="surrogatepass"), "<code>")
    [(translated, report)] = translate_sources([Source(text, source, "<code>", name)], options)
    return Translation(translated, Report([report]))


def translate_sources(sources: Sequence[Source], options: Options) -> list[tuple[str, FileReport]]:
    """Many files at once, so that the model and the compilers work in batches."""
    for source in sources:
        if require_language(source.language) == options.target:
            raise UsageError(f"{source.path}: is already {options.target}")
    drafts = _by_model(sources, options) if options.engine == "neural" else _by_rules(sources, options)
    if options.engine == "auto":
        choosing.leave_unchecked(drafts, _NOT_CHECKED)
        fallback.ask_the_model(drafts, options.beam_size, options.model, options.check, options.sandbox)
    choosing.leave_unchecked(drafts, _NOT_CHECKED)
    with ThreadPoolExecutor() as pool:  # the formatters are programs of their own
        codes = list(
            pool.map(lambda draft, code: draft.target.format(code), drafts, list(map(assemble, drafts)))
        )
    return [
        (code, FileReport(source.path, None, reports(draft)))
        for source, draft, code in zip(sources, drafts, codes, strict=True)
    ]


def _by_model(sources: Sequence[Source], options: Options) -> list[Draft]:
    from transglot.api import neural_engine

    drafts = [Draft.of(source.code, source.stem, source.language, options.target) for source in sources]
    neural_engine.propose(drafts, options.beam_size, options.model)
    if options.check:
        choosing.choose(drafts, options.sandbox)
    return drafts


def _by_rules(sources: Sequence[Source], options: Options) -> list[Draft]:
    from transglot.api import refining, rule_engine
    from transglot.rules import Caution, Request

    always = Caution.EXACT if options.exact else Caution.NONE
    requests = [Request(source.code, source.language, options.target, always) for source in sources]
    stems = [source.stem for source in sources]
    if options.check:
        return refining.checked_drafts(requests, stems, options.sandbox)
    return list(map(rule_engine.drafted, requests, stems))
