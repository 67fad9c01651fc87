"""What the checker is asked, and what it answers."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from transglot.checker.verdicts import Verdict
from transglot.languages.wire import Value

Witness = tuple[tuple[object, tuple[Value, ...], int], ...]
"""A script on objects that showed a fault: for each step what it calls, with what, and its slot."""


@dataclass(frozen=True)
class FunctionJob:
    """One function of the source, found by `qualified_name` and `line` as `Syntax.functions` gives them."""

    qualified_name: str
    line: int
    target_name: str
    candidates: Sequence[str]
    """Best first; may be empty. Each is bare: no imports and no class, and `static` in Java. It defines
    `target_name`, perhaps with helpers of its own, and calls the file's other functions by theirs."""


@dataclass(frozen=True)
class FileJob:
    """A source file, or bare functions, with candidate translations of its functions."""

    source_language: str
    source_code: str
    target_language: str
    functions: Sequence[FunctionJob]
    preamble: str = ""
    """The translated globals (in Java, static fields). A function gets only the declarations that it
    uses, so one that does not compile costs only its users."""


@dataclass(frozen=True)
class PortJob:
    """A source file and a whole translation of it, whose functions are paired by name."""

    source_language: str
    source_code: str
    target_language: str
    target_code: str
    source_path: str = ""
    target_path: str = ""
    """Relative, within their projects."""
    source_files: Mapping[str, str] = field(default_factory=dict)
    target_files: Mapping[str, str] = field(default_factory=dict)
    """The whole projects, these files included, as code by relative path. Jobs that pass the same mapping
    object share one reading of it."""
    names: Mapping[tuple[int, str], str] = field(default_factory=dict)
    """For a source function's line and unqualified name, its qualified name in the translation."""
    lines: Collection[int] | None = None
    """Check only the functions on these lines. Line 0 is top-level code."""
    stdin: Sequence[str] = ()
    """Sample inputs for a program."""
    witnesses: Mapping[int, Sequence[Witness]] | None = None
    """By a function's line. With these, nothing else is tried on objects, so the verdicts on functions that
    work on objects only say whether their earlier faults are gone."""


@dataclass(frozen=True)
class Choice:
    """The answer for one function.

    | Candidates                    | `index`                  | `verdict.status`                        |
    |-------------------------------|--------------------------|-----------------------------------------|
    | one agrees                    | the best that agrees     | `verified`, or `unchecked` on thin data |
    | all that compile differ       | the one right most often | `mismatch`                              |
    | the source cannot be run      | the best that compiles   | `unchecked`                             |
    | a callee is at fault          | the best that compiles   | `unchecked`, with `blamed`              |
    | no compiler or no sandbox     | the best that parses     | `unchecked`, saying what to install     |
    | none given, or none compiles  | None                     | `untranslated`, with `compiler_message` |
    """

    index: int | None
    verdict: Verdict


@dataclass(frozen=True)
class FunctionVerdict:
    """The answer for one function of a `PortJob`'s source."""

    name: str
    signature: str
    line: int
    verdict: Verdict
    outgrows: bool = False
    """The translation overflows on modest or sample inputs, where the source's integers just grow."""
    is_doubted: bool = False
    """It is `unchecked` because of a difference that may or may not be a fault."""
    is_broken: bool = False
    """Its own translation does not compile; the verdict has the compiler's message."""
    witnesses: Sequence[Witness] = ()
