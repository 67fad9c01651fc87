"""A report as one page that needs no other file and runs no script."""

from collections.abc import Sequence
from importlib.resources import files
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from transglot.api.report import FileReport, FunctionReport, Report
from transglot.checker.binding import plain_name
from transglot.languages import syntax_of
from transglot.syntax import Function

_Lines = Sequence[tuple[int, Markup]]


class _Listing:
    """A file's lines, highlighted and escaped, and its functions by their unqualified names."""

    def __init__(self, code: str, language: str) -> None:
        lexer = get_lexer_by_name(language, stripnl=False)
        lines = highlight(code, lexer, HtmlFormatter(nowrap=True)).removesuffix("\n").split("\n")
        self.lines = list(enumerate(map(Markup, lines), 1))
        self._functions: dict[str, list[Function]] = {}
        for function in syntax_of(language).functions(code):
            self._functions.setdefault(plain_name(function.name), []).append(function)

    def named(self, name: str) -> list[Function]:
        """Those whose qualified names are most like this one: a function, or its overloads."""
        words = name.split(".")
        namesakes = self._functions.get(plain_name(words[-1]), [])
        fits = [_likeness(words, each.qualified_name.split(".")) for each in namesakes]
        return [each for each, fit in zip(namesakes, fits, strict=True) if fit == max(fits)]

    def lines_of(self, functions: Sequence[Function]) -> _Lines:
        spans = (self.lines[each.outer.start_point.row : each.outer.end_point.row + 1] for each in functions)
        return [line for span in spans for line in span]


class _Card(NamedTuple):
    function: FunctionReport
    source: _Lines
    translation: _Lines


class _Section(NamedTuple):
    file: FileReport
    cards: Sequence[_Card]
    source: _Lines = ()
    translation: _Lines = ()


def page(report: Report) -> str:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = environment.from_string(files(__package__).joinpath("page.html.jinja").read_text("utf-8"))
    light, dark = (
        Markup("\n".join(HtmlFormatter(style=style).get_token_style_defs("pre")))  # type: ignore[no-untyped-call]
        for style in ("xcode", "github-dark")
    )
    sections = list(map(_section, report.files))
    return template.render(sections=sections, counts=report.counts(), light=light, dark=dark)


def _section(file: FileReport) -> _Section:
    if not (texts := file.texts):
        return _Section(file, [_Card(each, (), ()) for each in file.functions])
    source = _Listing(texts.source, texts.source_language)
    translation, cards = _Listing(texts.translation, texts.target_language), []
    for function in file.functions:
        overloads = source.named(function.name)
        own = [f for f in overloads if f.outer.start_point.row < function.line <= f.outer.end_point.row + 1]
        made = translation.named(texts.names.get(function.name, function.name))
        if own and len(made) == len(overloads):
            made = [made[overloads.index(own[0])]]
        around = source.lines[function.line - 1 : function.line + 9]
        cards.append(_Card(function, source.lines_of(own[:1]) or around, translation.lines_of(made)))
    return _Section(file, cards, source.lines, translation.lines)


def _likeness(first: Sequence[str], second: Sequence[str]) -> tuple[bool, ...]:
    """Of two qualified names, given as their words."""
    owners = [list(map(plain_name, each[-2:-1])) for each in (first, second)]
    return owners[0] == owners[1], len(first) == len(second), first[-1] == second[-1]
