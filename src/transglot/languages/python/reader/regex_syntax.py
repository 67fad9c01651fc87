"""Regular expressions that are known beforehand, each as one literal in the syntax that others share."""

import ast
import re
from collections import Counter
from contextlib import suppress

from transglot.languages.python.reader.aliases import imported_names
from transglot.languages.python.reader.trees import last_name, placed
from transglot.languages.python.reader.webs import bound_name
from transglot.languages.python.walking import descendants

_FLAGS_AT = {
    "compile": 1, "search": 2, "match": 2, "fullmatch": 2, "findall": 2, "finditer": 2, "split": 3, "sub": 4,
}  # fmt: skip
_CODE = r"\\u[0-9a-fA-F]{4}|\\x[0-9a-fA-F]{2}"
_PIECE = re.compile(
    rf"{_CODE}|\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?P<(\w+)>|\(\?P=(\w+)\)|\(\?|\{{\d*,?\d*\}}|.", re.S
)
_INLINE_FLAGS = re.compile(r"\(\?([aimsux]+)\)")
_PLAINER = {r"\A": r"(?<![\s\S])", r"\Z": r"(?![\s\S])", "{": r"\{", "{}": r"\{\}"}


def plain_patterns(module: ast.Module) -> None:
    nodes, imported = descendants(module), imported_names(module)
    stores = Counter(bound_name(each) for each in nodes)
    stores.update(e.attr for e in nodes if isinstance(e, ast.Attribute) and isinstance(e.ctx, ast.Store))
    known = {
        name: each.value
        for each in nodes
        if isinstance(each, ast.Assign) and stores[name := last_name(each.targets[0])] == 1
    }
    numbers: dict[str, set[int]] = {}
    calls = [each for each in nodes if isinstance(each, ast.Call) and each.args]
    for node in calls:
        home, _, name = imported.get(written := ast.unparse(node.func), written).rpartition(".")
        if imported.get(home, home) == "re" and name in _FLAGS_AT:
            with suppress(_Computed, RecursionError, re.error):
                _make_plain(node, _FLAGS_AT[name], known, numbers)
    for node in calls:  # Strings have a `split` too, so that of a pattern is spelled out.
        match node.func:
            case ast.Attribute(pattern, "split") if (
                last_name(known.get(last_name(pattern), pattern)) == "compile"
            ):
                node.func, node.args = (
                    placed(ast.parse("re.split", mode="eval").body, node),
                    [pattern, *node.args],
                )
    for node in (each for each in calls if last_name(each) == "group"):
        for each in (one for one in node.args if isinstance(one, ast.Constant)):
            if len(found := numbers.get(str(each.value), set())) == 1:
                [each.value] = found


class _Computed(Exception):
    pass


def _make_plain(node: ast.Call, at: int, known: dict[str, ast.expr], numbers: dict[str, set[int]]) -> None:
    written = [*node.args[at:], *(each.value for each in node.keywords if each.arg == "flags")]
    flags = "".join(_flags(each, known) for each in written)
    pattern, names = _plain(_text(node.args[0], known), flags)
    for name, number in names.items():
        numbers.setdefault(name, set()).add(number)
    if not isinstance(node.args[0], ast.Name) or pattern != _text(node.args[0], known):
        node.args[0] = ast.copy_location(ast.Constant(pattern), node.args[0])
    node.args, node.keywords = node.args[:at], [each for each in node.keywords if each.arg != "flags"]
    for each in node.args[1:2] if last_name(node) == "sub" else ():
        if isinstance(each, ast.Constant) and isinstance(each.value, str):
            each.value = re.sub(r"\\g<(\w+)>(?!\d)", lambda m: f"\\{names.get(m[1], m[1])}", each.value)


def _flags(node: ast.expr, known: dict[str, ast.expr]) -> str:
    """As the letters that stand for them in a pattern."""
    if isinstance(node, ast.BinOp):
        return _flags(node.left, known) + _flags(node.right, known)
    if (name := last_name(node)) in known:
        return _flags(known[name], known)
    letters = [each for each in "AIMSUX" if re.RegexFlag[each] == re.RegexFlag.__members__.get(name)]
    if not letters and getattr(node, "value", None) != 0:
        raise _Computed
    return "".join(letters).lower()


def _text(node: ast.expr, known: dict[str, ast.expr]) -> str:
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.Name(name) | ast.Attribute(ast.Name(), name) if name in known:
            return _text(known[name], known)
        case ast.BinOp(left, ast.Add(), right):
            return _text(left, known) + _text(right, known)
        case ast.BinOp(left, ast.Mod(), right):
            with suppress(TypeError, ValueError):
                return _text(left, known) % tuple(_text(e, known) for e in getattr(right, "elts", [right]))
        case ast.JoinedStr(parts):
            return "".join(_text(each, known) for each in parts)
        case ast.FormattedValue(value, -1, None):
            return _text(value, known)
        case ast.Call(ast.Attribute(glue, "join"), [ast.List(parts) | ast.Tuple(parts)]):
            return _text(glue, known).join(_text(each, known) for each in parts)
    raise _Computed


def _plain(pattern: str, flags: str) -> tuple[str, dict[str, int]]:
    """With the number of each named group. Only the flags for case and lines stay, at its start."""
    if inline := _INLINE_FLAGS.match(pattern):
        pattern, flags = pattern[inline.end() :], flags + inline[1]
    pieces, names, count, is_comment = list[str](), dict[str, int](), 0, False
    for found in _PIECE.finditer(pattern):
        piece = found[0]
        is_comment = "x" in flags and (piece == "#" or (is_comment and piece != "\n"))
        if is_comment or ("x" in flags and piece.isspace()):
            continue
        count += piece == "(" or bool(found[1])
        if found[1]:
            piece, names[found[1]] = "(", count
        elif found[2] in names:
            piece = f"(?:\\{names[found[2]]})"
        elif piece == "." and "s" in flags:
            piece = r"[\s\S]"
        elif piece == r"\A" and "m" not in flags:
            piece = "^"
        elif piece.startswith("["):
            piece = "[" + re.sub(rf"{_CODE}|\\.|[\[&{{]|^\]|(?<=^\^)\]", _plain_letter, piece[1:-1]) + "]"
        elif re.fullmatch(_CODE, piece):
            piece = _plain_letter(found)
        pieces.append(_PLAINER.get(piece, piece.replace("{,", "{0,") if piece[0] == "{" else piece))
    kept = "".join(each for each in "im" if each in flags)
    return f"(?{kept})" * bool(kept) + "".join(pieces), names


def _plain_letter(found: re.Match[str]) -> str:
    if re.fullmatch(_CODE, found[0]):
        return re.escape(chr(int(found[0][2:], 16)))
    return found[0] if len(found[0]) > 1 else "\\" + found[0]
