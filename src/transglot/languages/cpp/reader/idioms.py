"""Idioms of C++ in plainer spellings with the same meaning. Every line keeps its number."""

import re
from collections.abc import Callable

from transglot.languages.cpp.reader.repairs import NO_CODE

THROWN_TEXT, THROWN_NUMBER = "thrown_text__", "thrown_number__"
_Change = Callable[[re.Match[str]], str]
_SELF_PASSING = re.compile(r"\bauto\s+(\w+)\s*=\s*\[[^\]]*\]\s*\(\s*(?:const\s+)?auto\s*&*\s*(\w+)\s*,")
_CATCH = (
    r"\bcatch\s*\(\s*(?:const\s+)?(?P<type>char\s*(?:const\s*)?\*|(?:std::)?string|int)\s*&?\s*(?P<name>\w*)"
    r"\s*\)(?P<gap>\s*)\{"
)
_CONSTRAINED = r"\b(?:std::)?(?:(?:un)?signed_integral|integral|floating_point|totally_ordered)\s+(?=auto\b)"
_MATCHES = (
    r"(?<=[;{}])(?P<gap>\s*)for\s*\(\s*(?:auto|(?:std::)?sregex_iterator)\s+(?P<it>\w+)\s*"
    r"(?:=\s*(?:std::)?sregex_iterator\s*)?\(\s*(?P<text>\w+)\.begin\(\),\s*(?P=text)\.end\(\),"
    r"\s*(?P<pattern>\w+)\)(?:,\s*\w+)?;\s*(?P=it)\s*!=\s*[\w:]+(?:\(\))?;"
)
_ABBREVIATED = (
    r"^(?P<head>[ \t]*(?!(?:template|return|else|do)\b)\w[\w:<>,&* ]*[ &*]"
    r"(?!(?:for|if|while|switch)\b)\w+\s*)"
    r"\((?P<parameters>[^();{}:=]*\bauto\b[^();{}:=.]*)\)(?=[\w\s:<>&*-]*\{)"
)
_OF_LAMBDAS = (
    r"\btemplate\s*<\s*\w+\s*\.\.\.\s*(?P<pack>\w+)\s*>\s*(?:"
    r"struct\s+\w+\s*:\s*(?P=pack)\s*\.\.\.\s*\{\s*using\s+(?P=pack)::operator\(\)\s*\.\.\.\s*;\s*\}"
    r"|(?P<name>\w+)\((?P=pack)\s*\.\.\.\)\s*->\s*(?P=name)<(?P=pack)\s*\.\.\.>)\s*;"
)
_METHOD = r"\b(?:std::)?mem_fn\(&[\w:]+::(?P<name>\w+)\)"
_VOID_COMPARATOR = re.compile(
    r"\bint\s+(\w+)\s*\((\s*(?:const\s+)?void\s*(?:const\s*)?\*\s*(\w+)\s*,[^,()]*\*\s*(\w+)\s*)\)\s*\{"
)

_ERROR = r"(?:std::)?(?:(?:runtime|logic|domain|length|range|overflow)_error|invalid_argument|out_of_range)"
_ERROR_ALIAS = (
    rf"\btypedef\s+(?P<old>{_ERROR})\s+(?P<new>\w+)\s*;|\busing\s+(?P<name>\w+)\s*=\s*(?P<kind>{_ERROR})\s*;"
)
_NAMED_ERROR = rf"\b(?P<kind>{_ERROR})\s+(?P<name>\w+)(?P<given>\([^;]*\));\s*throw\s+(?P=name)\s*;"
_ALLOCATOR = (
    r",\s*(?:(?:typename|class)\s+(?P<name>\w+)\s*=\s*)?(?:std::)?allocator\s*<(?:[^<>]|<[^<>]*>)*>(?=\s*>)"
)
_BOUND = (
    r"\b(?:std::)?bind\(\s*&?(?P<function>\w+)\s*,(?=[^)]*\b_\d)"
    r"(?P<given>(?:[\d\s,.-]|(?:std::)?placeholders::|_\d)*)\)"
)
# Only one that stands beside a tag: any other is likely to be there for type punning.
_TAGGED_UNION = r"(?<=;)(?P<gap>\s*)union\s*\{(?P<members>[^{}\[\]]*)\}\s*(?P<name>\w*)\s*;"


def plainly(code: str) -> str:
    for name, own in _SELF_PASSING.findall(code):
        if re.search(rf"\b{own}\s*\(\s*{own}\s*,", code):
            code = _without_self(code, name, own)
    if "qsort" in code:
        for found in reversed(list(_VOID_COMPARATOR.finditer(code))):
            code = _with_typed_comparator(code, found)
    if "catch" in code:
        code = _changed(code, _CATCH, _catching_object)
    if re.search(_CONSTRAINED, code):
        code = _changed(code, _CONSTRAINED, lambda _: "")
    if "auto" in code:
        code = _changed(code, _ABBREVIATED, _as_template)
    if "..." in code:
        code = _changed(code, _OF_LAMBDAS, lambda _: "")
    for found in re.finditer(_ERROR_ALIAS, code) if "throw" in code else ():
        code = _renamed(code, re.escape(found[0]), "")
        code = _renamed(code, rf"\b{found['new'] or found['name']}\b", found["old"] or found["kind"])
    if "throw" in code:
        code = _changed(code, _NAMED_ERROR, lambda found: f"throw {found['kind']}{found['given']};")
    if "allocator" in code:
        code = _without_allocators(code)
    if "bind(" in code:
        code = _changed(code, _BOUND, _as_lambda)
    if "union" in code and "uint" not in code:
        code = _changed(code, _TAGGED_UNION, _side_by_side)
    if "mem_fn" in code:
        code = _changed(
            code, _METHOD, lambda found: f"[](auto& object) {{ return object.{found['name']}(); }}"
        )
    return _changed(code, _MATCHES, _over_matches) if "sregex_iterator" in code else code


def _changed(code: str, pattern: str, change: _Change) -> str:
    def outside_comments(found: re.Match[str]) -> str:
        if found["kept"]:
            return found[0]
        made = change(found)
        return made + "\n" * (found[0].count("\n") - made.count("\n"))

    return re.sub(f"{NO_CODE}|{pattern}", outside_comments, code, flags=re.S | re.M)


def _renamed(code: str, pattern: str, text: str) -> str:
    return _changed(code, pattern, lambda _: text)


def _without_allocators(code: str) -> str:
    """The standard one changes nothing, also as the default of a template's last parameter."""
    for name in filter(None, re.findall(_ALLOCATOR, code)):
        code = _renamed(code, rf",\s*(?:(?:typename|class)\s+)?{name}(?=\s*>)", "")
    return _renamed(code, _ALLOCATOR, "")


def _as_lambda(found: re.Match[str]) -> str:
    count = max(map(int, re.findall(r"\b_(\d)", found["given"])))
    parameters = ", ".join(f"auto x{at + 1}" for at in range(count))
    given = re.sub(r"(?:[\w:]*placeholders::)?\b_(\d)", r"x\1", found["given"])
    return f"[]({parameters}) {{ return {found['function']}({given}); }}"


def _side_by_side(found: re.Match[str]) -> str:
    """A program may read only the member that it last wrote."""
    members, name = found["members"], found["name"]
    return found["gap"] + (f"struct {{{members}}} {name};" if name else members)


def block_end(code: str, start: int) -> int:
    """Of the first block from there on."""
    depth = 0
    for found in re.compile(f"{NO_CODE}|[{{}}]", re.S | re.M).finditer(code, start):
        depth += (found[0] == "{") - (found[0] == "}")
        if found[0] == "}" and not depth:
            return found.end()
    return len(code)


def _without_self(code: str, name: str, own: str) -> str:
    """A lambda that is passed itself in order to recurse may as well call its name."""
    found = next(each for each in _SELF_PASSING.finditer(code) if each.groups() == (name, own))
    end, head = block_end(code, found.end()), found[0].rpartition("(")[0]
    body = _changed(code[found.end() : end], rf"\b{own}\s*\(\s*{own}\s*,", lambda _: f"{name}(")
    rest = _changed(code[end:], rf"\b{name}\s*\(\s*{name}\s*,", lambda _: f"{name}(")
    lines = "\n" * (found[0].count("\n") - head.count("\n"))
    return f"{code[: found.start()]}{head}({lines}{body}{rest}"


def _with_typed_comparator(code: str, found: re.Match[str]) -> str:
    """One for `qsort` takes the items themselves, if it casts both pointers to one type."""
    end, names = block_end(code, found.end() - 1), f"{found[3]}|{found[4]}"
    cast = rf"(?P<star>\*\s*)?\(\s*(?:const\s+)?(?P<type>\w[\w :]*?)\s*\*\s*\)\s*(?P<name>{names})\b"
    body = code[found.end() : end]
    if len(types := {each["type"] for each in re.finditer(cast, body)}) != 1:
        return code
    [type_] = types
    body = _changed(body, cast, lambda each: each["name"] if each["star"] else f"(&{each['name']})")
    listed = f"const {type_}& {found[3]}, const {type_}& {found[4]}" + "\n" * found[2].count("\n")
    return code[: found.start(2)] + listed + code[found.end(2) : found.end()] + body + code[end:]


def _as_template(found: re.Match[str]) -> str:
    """A function with `auto` parameters. One that has a template header already stays as it is."""
    if found.string[: found.start()].rstrip().rpartition("\n")[2].lstrip().startswith("template"):
        return found[0]
    first, *rest = re.split(r"\bauto\b", found["parameters"])
    names = [f"Auto{at + 1}" if len(rest) > 1 else "Auto" for at in range(len(rest))]
    listed = first + "".join(name + after for name, after in zip(names, rest, strict=True))
    return f"template <{', '.join(f'typename {name}' for name in names)}> {found['head']}({listed})"


def _catching_object(found: re.Match[str]) -> str:
    """A number or text is thrown inside an object."""
    kind, own = (THROWN_NUMBER, "int") if found["type"] == "int" else (THROWN_TEXT, "std::string")
    taken = f" {own} {found['name']} = thrown.value;" * bool(found["name"])
    return f"catch (const {kind}& thrown){found['gap']}{{{taken}"


def _over_matches(found: re.Match[str]) -> str:
    at, matches = found["it"], f"matches_at_{found.string.count(chr(10), 0, found.end()) + 1}"
    listed = f"auto {matches} = all_matches__({found['text']}, {found['pattern']});"
    return f"{found['gap']}{listed} for (auto {at} = {matches}.begin(); {at} != {matches}.end();"
