"""The rules' translation of a function in the form that a small model can learn.

The rules choose widths and guards by range analysis, which the model cannot repeat, and call helpers, which
it cannot write. Here Python's integers are 32 bits wide and every operator is the target's own. That is wrong
for some functions, and the checker then rejects it.
"""

import re
from collections.abc import Collection

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import converted
from transglot.ir.traversal import retype, rewrite
from transglot.languages import syntax_of
from transglot.rules.engine import Request, read, writer_of
from transglot.syntax import Kind
from transglot.syntax.literals import read_number

_NATIVE = {
    **dict.fromkeys(("trunc_div", "floor_div"), "quotient"),
    **dict.fromkeys(("trunc_mod", "floor_mod"), "remainder"),
}
# Shorter spellings, and parameters that do not depend on whether the body changes them.
_RESPELLINGS = {
    "cpp": {
        r"static_cast<([\w ]+)>\((\w+)\)": r"(\1) \2",
        r"static_cast<([\w ]+)>": r"(\1)",
        r"const (std::string)&": r"\1",
        r"const (std::[\w:<>, ]+&)": r"\1",
        r"<< '\\n'": "<< std::endl",
    }
}


def plain_translation(code: str, source: str, target: str) -> str | None:
    """None if the rules refuse the function, or need a second function for it."""
    try:
        written = _written(code, source, target)
    except Exception:  # as in `rules.translate`, a fault of theirs costs only this function
        return None
    for pattern, replacement in _RESPELLINGS.get(target, {}).items():
        written = written and re.sub(pattern, replacement, written)
    return written


def _written(code: str, source: str, target: str) -> str | None:
    module = read(Request(code, source, target))
    if module.accepted() != module.functions:
        return None
    if source == "python":
        retype(module, lambda type_: t.I32 if type_ in (t.BIG, t.I64) else type_)
    for function in module.functions:
        rewrite(function.body, lambda expr: _native(expr, target))
    writer = writer_of(target)(module)
    writer.lower()
    if len(module.functions) != 1 or module.functions[0].refusal:
        return None
    (function,) = module.functions
    reals = _reals(code, source)
    rewrite(function.body, lambda expr: _unguarded(expr, reals))
    writer.name_everything()
    written = writer.text_of(function)
    return None if writer.support() else written


def _native(expr: n.Expr, target: str) -> n.Expr:
    match expr:
        case n.Call("convert", (value,), type_) if value.type == type_:
            return value
        case n.Call(op, args, t.Int() as type_) if op in _NATIVE:
            return n.Call(_NATIVE[op], args, type_)
        case n.Call("int.pow", args, type_) if target != "python":
            return converted(n.Call("pow", tuple(converted(arg, t.F64) for arg in args), t.F64), type_)
    return expr


def _unguarded(expr: n.Expr, reals: Collection[float]) -> n.Expr:
    """Without wrapping, and with `2` for a `2.0` that the source does not hold."""
    match expr:
        case n.Call("wrap" | "saturate", (value,), t.Int() as type_):
            is_same_width = isinstance(value.type, t.Int) and value.type.bits == type_.bits
            return value if is_same_width else converted(value, type_)
        case n.Call(op, args, t.Int(bits, False)) if all(arg.type == t.Int(bits) for arg in args):
            return n.Call(op, args, t.Int(bits))
        case n.Literal(int(value), t.Int(bits, False), base) if t.Int(bits).holds(value):
            return n.Literal(value, t.Int(bits), base)
        case n.Literal(float(value)) if value not in reals and value.is_integer() and t.I32.holds(int(value)):
            return n.Literal(int(value), t.I32)
    return expr


def _reals(code: str, language: str) -> set[float]:
    numbers = (
        read_number(token.text) for token in syntax_of(language).tokens(code) if token.kind is Kind.NUMBER
    )
    return {float(number.digits) for number in numbers if number and number.is_real}
