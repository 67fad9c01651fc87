"""Finding the function to test in a translation, which may come with imports, helpers or a class."""

import re
from dataclasses import dataclass

from transglot.evaluation.benchmark import FILLED, GOLD
from transglot.languages import syntax_of
from transglot.syntax import Function
from transglot.syntax.trees import text_of


@dataclass(frozen=True)
class Candidate:
    code: str
    """Never names `f_gold`, so that a recursive call cannot reach the right answer."""
    entry: Function | None
    """None when no function can be made out."""

    @classmethod
    def read(cls, code: str, language: str) -> "Candidate":
        code = re.sub(rf"\b{GOLD}\b", FILLED, code)
        functions = syntax_of(language).functions(code)
        if main := next((function.name_node for function in functions if function.name == "main"), None):
            # The script has a `main` of its own.
            code = splice(code, main.start_byte, main.end_byte, "f_main")
            functions = syntax_of(language).functions(code)
        return cls(code, _entry([function for function in functions if function.name != "f_main"]))

    @property
    def callee(self) -> str:
        """The entry's name with its classes and namespaces, joined by dots."""
        return self.entry.qualified_name if self.entry else FILLED


def bare_function(code: str, language: str) -> str:
    """A translation as the checker takes it: out of its class, and with its entry named `f_filled`."""
    candidate = Candidate.read(code, language)
    if not candidate.entry:
        return candidate.code
    holder = candidate.entry.outer.parent
    bare = text_of(holder)[1:-1] if holder and holder.type == "class_body" else candidate.code
    return re.sub(rf"(?<![\w.])(?<!::){re.escape(candidate.entry.name)}(?=\s*\()", FILLED, bare)


def splice(code: str, start_byte: int, end_byte: int, text: str) -> str:
    data = code.encode()
    return data[:start_byte].decode() + text + data[end_byte:].decode()


def _entry(functions: list[Function]) -> Function | None:
    """The one with the script's name, else the first that no other calls."""

    def is_helper(function: Function) -> bool:
        call = re.compile(rf"\b{re.escape(function.name)}\s*\(")
        return any(call.search(other.code) for other in functions if other is not function)

    return min(functions, key=lambda function: (function.name != FILLED, is_helper(function)), default=None)
