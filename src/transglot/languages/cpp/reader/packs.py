"""A function template with a parameter pack, as one template for each length that its calls need.

Every line keeps its number: the copies follow the first on its last line.
"""

import re
from collections.abc import Iterator

from transglot.languages.cpp.reader.idioms import block_end
from transglot.languages.cpp.templates import without_comments

_HEADING = re.compile(
    r"\btemplate\s*<(?P<others>[^<>;{]*?)\b(?:typename|class)\s*\.\.\.\s*(?P<pack>\w+)\s*>"
    r"[^;{}()]*?\b(?P<name>\w+)\s*\((?P<fixed>[^;{}()]*?)"
    r"(?P<type>(?:const\s+)?\b(?P=pack)\s*&*)\s*\.\.\.\s*(?P<values>\w+)\s*\)[^;{}]*\{"
)
_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\.\.\.|\w+|\s+|<<|>>|&&|\|\||[-+*/<>=!]=|.""")
_OF_NOTHING = {"&&": "true", "||": "false", ",": "(void) 0"}
_USUAL_LENGTH, _LONGEST = 2, 16


def without_packs(code: str) -> str:
    """Those that come later go first, since they may call the earlier ones."""
    for start in reversed([each.start() for each in _HEADING.finditer(code)]):
        found = _HEADING.match(code, start)
        assert found
        end = block_end(code, found.end() - 1)
        first, *others = (_of_length(code[start:end], found, each) for each in _lengths(code, found, end))
        lost = "\n" * (code.count("\n", start, end) - first.count("\n"))
        rest = "".join(" " + without_comments(each).replace("\n", " ") for each in others)
        code = code[:start] + first + lost + rest + code[end:]
    return code


def _lengths(code: str, found: re.Match[str], end: int) -> list[int]:
    """The longest first. Nothing is made that another definition already is."""
    fixed, counts, defined = found["fixed"].count(","), set[int](), set[int]()
    for call in re.finditer(rf"\b{found['name']}\s*(?=\()", code):
        if not found.start() <= call.start() < end:
            tokens = _TOKEN.findall(code, call.end(), call.end() + 2000)
            close = next(_ends(tokens, 1, 1, ")"), len(tokens))
            count = len([*_ends(tokens[:close], 1, 1, ",")]) + bool("".join(tokens[1:close]).strip())
            is_definition = re.match(r"\s*(const\s*)?\{", "".join(tokens[close + 1 :]))
            (defined if is_definition else counts).add(count - fixed)
    counts = {each for each in counts - defined if 0 <= each <= _LONGEST} or {_USUAL_LENGTH}
    if re.search(rf"\b{found['name']}\s*\(", code[found.end() : end]):
        counts = set(range(max(counts) + 1)) - defined
    return sorted(counts, reverse=True)


def _ends(tokens: list[str], start: int, step: int, *marks: str) -> Iterator[int]:
    """Where these stand outside all brackets that open on the way."""
    depth = 0
    for at in range(start, len(tokens) if step > 0 else -1, step):
        if not depth and tokens[at] in marks:
            yield at
        depth += (tokens[at] in ("(", "[", "{")) - (tokens[at] in (")", "]", "}"))


def _of_length(definition: str, found: re.Match[str], length: int) -> str:
    pack, values, numbers = found["pack"], found["values"], range(1, length + 1)

    def repeated(tokens: list[str]) -> list[str]:
        return ["".join(f"{e}_{at}" if e in (pack, values) else e for e in tokens).strip() for at in numbers]

    definition = re.sub(rf"\bsizeof\s*\.\.\.\s*\(\s*({pack}|{values})\s*\)", str(length), definition)
    definition = re.sub(rf"(typename|class)\s*\.\.\.\s*{pack}\b", f"typename {pack}...", definition)
    definition = re.sub(rf"\.\.\.\s*{values}\b", f" {values}...", definition, count=1)
    definition = re.sub(rf"\b(?:std::)?forward\s*<\s*{pack}\s*>\s*\(\s*{values}\s*\)", values, definition)
    tokens = _TOKEN.findall(definition)
    while "..." in tokens:
        at = tokens.index("...")
        is_header = "(" not in tokens[:at]
        opener = next(_ends(tokens, at - 1, -1, "(", "{", "[", *["<"] * is_header), at - 1)
        closer = next(_ends(tokens, at + 1, 1, ")", "}", "]", *[">"] * is_header), at + 1)
        left, right = _stripped(tokens[opener + 1 : at]), _stripped(tokens[at + 1 : closer])
        if is_header or (left and left[-1][-1:] not in ",+-*/&|^<>=" and right[:1] in ([], [","])):
            comma = next(_ends(tokens[opener + 1 : at], at - opener - 2, -1, ","), -1)
            items = [*["".join(tokens[opener + 1 : opener + 1 + comma])] * (comma >= 0)]
            tokens[opener + 1 : at + 1] = [", ".join(items + repeated(tokens[opener + comma + 2 : at]))]
        else:
            symbol, sides = left[-1] if left else right[0], [left[:-1], right[1:]]
            terms = [
                f"({term})" if symbol not in (",", "<<", ">>") else term
                for side in filter(None, sides)
                for term in (repeated(side) if values in side else ["".join(side)])
            ]
            tokens[opener + 1 : closer] = [_folded(terms, symbol, is_from_right=values in left)]
        tokens = _TOKEN.findall("".join(tokens))
    return re.sub(r"^template\s*<\s*>", "", "".join(tokens))


def _stripped(tokens: list[str]) -> list[str]:
    return _TOKEN.findall("".join(tokens).strip())


def _folded(terms: list[str], symbol: str, is_from_right: bool) -> str:
    if is_from_right and symbol not in _OF_NOTHING and terms[2:]:
        return f"{terms[0]} {symbol} ({_folded(terms[1:], symbol, is_from_right)})"
    return f" {symbol} ".join(terms) or _OF_NOTHING.get(symbol, "")
