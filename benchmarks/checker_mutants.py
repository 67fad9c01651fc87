"""How many wrong translations the checker catches.

A mutant is a validation function with one operator, bound, constant or statement changed. The function's own
script says whether that changed its behaviour; the checker never sees the script's inputs.
"""

import itertools
import random
from collections import Counter
from collections.abc import Iterator, Sequence

from checker_data import command_line, record, share, validation_set, verdicts_on, working_scripts

from transglot.evaluation.benchmark import Script
from transglot.evaluation.judge import Judge, Outcome
from transglot.languages import syntax_of
from transglot.sandbox import Sandbox
from transglot.syntax import Kind
from transglot.syntax.trees import text_of, walk

_OPERATORS = {
    "+": "-", "-": "+", "*": "+", "/": "*", "//": "*", "%": "*", "+=": "-=", "-=": "+=", "*=": "+=",
    "&&": "||", "||": "&&", "and": "or", "or": "and", "==": "!=", "!=": "==", "&": "|", "|": "&", "^": "&",
    "++": "--", "<<": ">>", ">>": "<<",
}  # fmt: skip
_BOUNDS = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_TRUTHS = {"true": "false", "false": "true", "True": "False", "False": "True"}
_STATEMENTS = ("expression_statement", "break_statement", "continue_statement")
_BEHAVES_DIFFERENTLY = (Outcome.WRONG_OUTPUT, Outcome.RUNTIME_ERROR, Outcome.TIMEOUT)
_AT_A_TIME = 64


def mutate(code: str, language: str, chance: random.Random) -> str:
    syntax = syntax_of(language)
    body = syntax.functions(code)[0].node.child_by_field_name("body")
    assert body is not None
    edits: dict[str, list[tuple[int, int, str]]] = {}
    for node in walk(body):
        text, span = text_of(node), (node.start_byte, node.end_byte)
        if node.type in _STATEMENTS:
            edits.setdefault("statement", []).append((*span, "pass" if language == "python" else ";"))
        elif syntax.atom_kinds.get(node.type) is Kind.NUMBER and text.isdigit():
            edits.setdefault("constant", []).append((*span, str(abs(int(text) + chance.choice((1, -1))))))
        elif node.child_count == 0 and node.parent and "argument" not in node.parent.type:
            for kind, table in (("operator", _OPERATORS), ("bound", _BOUNDS), ("constant", _TRUTHS)):
                if text in table:
                    edits.setdefault(kind, []).append((*span, table[text]))
    if not edits:
        return code
    start, end, text = chance.choice(edits[chance.choice(sorted(edits))])
    return (code.encode()[:start] + text.encode() + code.encode()[end:]).decode()


def wrong_mutants(scripts: Sequence[Script], seed: int) -> Iterator[tuple[Script, str]]:
    chance, seen = random.Random(seed), set[tuple[Script, str]]()
    drawn = ((s, mutate(s.gold.code, s.language, chance)) for s in itertools.cycle(scripts))
    while batch := [
        each
        for each in dict.fromkeys(itertools.islice(drawn, min(_AT_A_TIME, len(scripts))))
        if each not in seen
    ]:
        seen.update(batch)
        with Sandbox() as sandbox:
            judge = Judge(sandbox)
            judge.usable(scripts)
            told = judge.judge(batch)
        yield from (
            each for each, said in zip(batch, told, strict=True) if said.outcome in _BEHAVES_DIFFERENTLY
        )


def main() -> None:
    options = command_line(__doc__, 300, "mutants that change behaviour, for each language").parse_args()
    benchmark = validation_set(options.data)
    for language in options.languages:
        scripts = working_scripts(benchmark, language, options)
        mutants = itertools.islice(wrong_mutants(scripts, options.seed), options.count)
        pairs = [(script.gold.code, mutant) for script, mutant in mutants]
        verdicts = verdicts_on(language, language, pairs)
        for (code, mutant), verdict in zip(pairs, verdicts, strict=True):
            record(options.details, verdict, source=language, target=language, code=code, candidate=mutant)
        counts = Counter(verdict.status for verdict in verdicts)
        print(
            f"{language}: caught {share(counts['mismatch'], len(pairs))}; {counts['unchecked']} unchecked, "
            f"{counts['untranslated']} refused as not compiling, {counts['verified']} wrongly verified",
            flush=True,
        )


if __name__ == "__main__":
    main()
