"""Putting many C++ programs into one translation unit, each in a namespace, and telling their errors apart.

Even with a precompiled header, the compiler spends far longer on starting and linking than on one small
program. A namespace can change a program's meaning, though: there, a function named `swap` hides the
library's instead of overloading it. So only programs that pass a cautious scan are merged. The scan is
lexical because it must hold for broken code too.
"""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<comment>//(?:\\\n|[^\n])*|/\*.*?\*/)
      | (?P<directive>^[ \t]*\#(?:\\\n|/\*.*?\*/|[^\n])*)
      | (?:u8|[uUL])?R"(?P<fence>[^\s()]*)\(.*?\)(?P=fence)"
      | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'
      | \d[\w.']* | \w+ | :: | /\* | <% | %> | \S""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
# What an unclosed comment or literal leaves behind, and what reaches outside a namespace.
_UNMERGEABLE = {"/*", '"', "'", "\\", "#", "<%", "%>", "extern", "asm", "__asm__", "_Pragma", "typeid"}
_AFTER_DECLARED_NAME = {"(", "[", "{", "=", ";", ",", ":"}
_NOT_DECLARED = {"operator", "const", "noexcept", "decltype", "static_assert", "namespace", "struct", "enum"}
_BEFORE_GLOBAL_SCOPE = {"return", "else", "using", "const", "case", "throw", "new", "do"}
_HIDES_BRACKETS = re.compile(r"<%|%>|<:|:>|\\\n")
_INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]\s*(//.*)?')
_DEFINE = re.compile(r"\s*#\s*(?:define|undef)\s+(\w+)")

_NAMESPACE = "transglot_unit"
_GLUE = "transglot_glue"
_PLACE = re.compile(rf"({_NAMESPACE}|{_GLUE})(\d+)[/:]")
_ERROR = re.compile(r"\S[^:]*(:\d+)*: (fatal )?error: ")


class _Token(NamedTuple):
    text: str
    start: int
    at_top: bool
    """Outside all brackets but those of namespaces and `extern "C"`."""
    depth: int
    in_namespace: bool


@dataclass(frozen=True)
class Header:
    """What the precompiled header holds."""

    files: Set[str]
    names: Set[str]
    global_names: Set[str]
    """Those of its names that can be seen without `using namespace`."""


def namespace_level_names(preprocessed: str) -> tuple[set[str], set[str]]:
    """Those of any namespace, and those of the global one."""
    tokens = [token for token in _scan(preprocessed) if token.at_top and token.text.isidentifier()]
    return {each.text for each in tokens}, {each.text for each in tokens if not each.in_namespace}


def mergeable_form(code: str, header: Header) -> str | None:
    """The program as it can stand in a namespace, on the same lines, or None if it must be compiled alone."""
    edits: list[tuple[int, int, str]] = []
    for match in _TOKEN.finditer(code):
        if match["directive"] and not _is_harmless_macro(match[0]):
            include = _INCLUDE.fullmatch(match[0])
            if not include or include[1] not in header.files:
                return None
            edits.append((*match.span(), ""))
    tokens = list(_scan(code))
    end_of_main = _end_of_main(tokens)
    names = header.names if "namespace" in code else header.global_names
    if end_of_main is None or tokens[-1].depth != 0 or _reaches_outside(tokens, names):
        return None
    # Only the global `main` returns 0 by itself.
    edits.append((end_of_main, end_of_main, "return 0;"))
    for start, end, text in sorted(edits, reverse=True):
        code = code[:start] + text + code[end:]
    return code


def unmatched_bracket(code: str) -> int | None:
    """The line by which the brackets surely fail to match. Models often err so, and it needs no compiler."""
    directives = (match[0] for match in _TOKEN.finditer(code) if match["directive"])
    tokens = list(_scan(code))
    if not tokens or tokens[-1].depth == 0 or _HIDES_BRACKETS.search(code):
        return None
    if not all(_INCLUDE.fullmatch(line) and "<" in line for line in directives):
        return None
    culprit = next((token for token in tokens if token.depth < 0), tokens[-1])
    return code.count("\n", 0, culprit.start) + 1


def merge(programs: Sequence[tuple[str, str]]) -> str:
    """One translation unit from file names and mergeable forms. It needs `dispatch.hpp` before it."""
    lines = []
    for index, (file_name, code) in enumerate(programs):
        macros = sorted({found[1] for line in code.splitlines() if (found := _DEFINE.match(line))})
        namespace = f"{_NAMESPACE}{index}"
        lines += [
            f'#line 1 "{_GLUE}{index}"',
            # An error here shows that the compiler lost its way in an earlier program.
            f"namespace {namespace} {{ struct {_GLUE}; }} ::{namespace}::{_GLUE}* {_GLUE}{index};",
            f"namespace {namespace} {{",
            *(f'#pragma push_macro("{macro}")' for macro in macros),
            f'#line 1 "{namespace}/{file_name}"',
            code,
            "",
            *(f'#pragma pop_macro("{macro}")' for macro in macros),
            "}",
            f"constexpr auto {namespace}_entry = transglot_batch::enter<{namespace}::main>;",
        ]
    entries = ", ".join(f"{_NAMESPACE}{index}_entry" for index in range(len(programs)))
    lines += [
        f'#line 1 "{_GLUE}{len(programs)}"',
        f"int main(int argc, char** argv) {{ return transglot_batch::dispatch({{{entries}}}, argc, argv); }}",
    ]
    return "\n".join(lines) + "\n"


def blame(diagnostics: str) -> dict[int, str]:
    """The errors of those merged programs that are surely at fault, by index."""
    errors: dict[int, list[str]] = {}
    instantiated_by = None
    for line in diagnostics.splitlines():
        place = _PLACE.match(line)
        if place and "required from" in line:
            instantiated_by = instantiated_by or line
        elif _ERROR.match(line):
            lines, instantiated_by = [line] if place else [instantiated_by or "", line], None
            culprit = _PLACE.match(lines[0])
            if culprit and culprit[1] == _GLUE:
                break
            if culprit:
                errors.setdefault(int(culprit[2]), []).extend(
                    re.sub(rf"{_NAMESPACE}\d+(/|::)", "", each) for each in lines
                )
    return {index: "\n".join(lines) for index, lines in errors.items()}


def _is_harmless_macro(directive: str) -> bool:
    """A definition that hides no unmatched bracket and no other reason to stand alone."""
    if not _DEFINE.match(directive) or "NDEBUG" in directive:
        return False
    tokens = list(_scan(directive.replace("\\\n", " ").replace("#", " ")))
    return tokens[-1].depth == 0 and not _reaches_outside(tokens, frozenset())


def _scan(code: str) -> Iterator[_Token]:
    """Tokens without comments and directives. After a bracket that closes nothing, the depth stays -1."""
    open_brackets: list[tuple[str, bool, bool]] = []
    opens_namespace = broken = False
    previous = ""
    for match in _TOKEN.finditer(code):
        if match["comment"] or match["directive"]:
            continue
        text = match[0]
        if text in _CLOSERS.values():
            broken = broken or not open_brackets or open_brackets.pop()[0] != text
        at_top = not open_brackets or open_brackets[-1][1]
        in_namespace = bool(open_brackets) and open_brackets[-1][2]
        depth = -1 if broken else len(open_brackets) + (text in _CLOSERS)
        yield _Token(text, match.start(), at_top, depth, in_namespace)
        if text in _CLOSERS:
            is_namespace = text == "{" and (opens_namespace or previous.startswith('"C'))
            open_brackets.append((_CLOSERS[text], at_top and is_namespace, in_namespace or opens_namespace))
        opens_namespace = text == "namespace" or (opens_namespace and text not in ("{", ";"))
        previous = text


def _reaches_outside(tokens: Sequence[_Token], library_names: Set[str]) -> bool:
    texts = ["", *(token.text for token in tokens), ""]
    for before, token, after in zip(texts, tokens, texts[2:], strict=False):
        text = token.text
        is_qualified = before == ">" or (before.isidentifier() and before not in _BEFORE_GLOBAL_SCOPE)
        if text in _UNMERGEABLE or (text == "::" and not is_qualified and after != "std"):
            return True
        if (text, after) in (
            ("operator", "new"),
            ("operator", "delete"),
            ("struct", "std"),
            ("class", "std"),
        ):
            return True
        is_declared = token.depth == 0 and after in _AFTER_DECLARED_NAME and before != "::"
        if is_declared and text in library_names and not _is_mere_use(before, text, after):
            return True
    return False


def _is_mere_use(before: str, name: str, after: str) -> bool:
    # After `<` or `=` stands a template argument or an initialiser.
    return name in _NOT_DECLARED or before in ("<", "=") or (before, after) == ("namespace", ";")


def _end_of_main(tokens: Sequence[_Token]) -> int | None:
    """Where the closing brace of an ordinary `int main(...) {...}` stands."""
    outer = [token for token in tokens if token.depth == 0]
    for kind, name, parenthesis, brace in zip(outer, outer[1:], outer[2:], outer[3:], strict=False):
        returns_int = kind.text in ("int", "signed", "int32_t")
        if returns_int and (name.text, parenthesis.text, brace.text) == ("main", ")", "}"):
            return brace.start
    return None
