"""A Python file as a tree and its comments. A syntax error costs only the top-level item that holds it."""

import ast
import io
import tokenize
import warnings
from collections.abc import Iterator

from transglot.ir import nodes as n
from transglot.ir.refusal import SYNTAX_ERROR, Place, Refusal
from transglot.languages.python.layout import LAYOUT
from transglot.languages.python.reader.aliases import convert_lists_whole, inline_aliases
from transglot.languages.python.walking import descendants


def parsed(code: str, offset: int = 0) -> tuple[ast.Module, list[n.Function]]:
    """With the items that were left out. Its lines count on from the `offset`. A lambda that is given a name
    becomes a function."""
    lines, refused = code.split("\n"), list[n.Function]()
    while True:
        try:
            with warnings.catch_warnings(action="ignore"):
                module = ast.parse("\n".join(lines))
            module = ast.increment_lineno(module, offset) if offset else module
            inline_aliases(module)
            convert_lists_whole(module)
            pack_surplus_arguments(module)
            return _NamedLambdas().visit(module) if "lambda" in code else module, refused
        except (SyntaxError, ValueError) as error:
            place = Place(getattr(error, "lineno", None) or 1, getattr(error, "offset", None) or 1)
            starts = [item.line for item in LAYOUT.items(code)]
            first = max((line for line in starts if line <= place.line), default=1)
            last = min((line for line in starts if line > place.line), default=len(lines) + 1)
            place = Place(place.line + offset, place.column)
            if not any(lines[first - 1 : last - 1]):
                raise Refusal(SYNTAX_ERROR, place) from None
            lines[first - 1 : last - 1] = [""] * (last - first)
            refused.append(
                n.Function(
                    "",
                    Place(first + offset, 1),
                    role=n.Role.SILENT,
                    refusal=Refusal(SYNTAX_ERROR, place),
                    last_line=last - 1 + offset,
                )
            )


def pack_surplus_arguments(module: ast.Module) -> None:
    """`*args` becomes one more parameter, if each mention of its function is a call that can fill it."""
    functions = [each for each in module.body if isinstance(each, ast.FunctionDef) and each.args.vararg]
    nodes = descendants(module) if functions else []
    for function in functions:
        given, count = function.args, len(function.args.posonlyargs) + len(function.args.args)
        mentions = [each for each in nodes if getattr(each, "id", None) == function.name]
        uses = [each for each in nodes if isinstance(each, ast.Call) and each.func in mentions]
        fixed = (each for use in uses for each in use.args[:count])
        if (
            given.defaults
            or len(uses) < len(mentions)
            or any(isinstance(each, ast.Starred) for each in fixed)
        ):
            continue
        if (rest := given.vararg) is None or any(len(each.args) < count for each in uses):
            continue
        if rest.annotation:
            rest.annotation = ast.parse(f"tuple[{ast.unparse(rest.annotation)}, ...]", mode="eval").body
        given.args, given.vararg = [*given.args, rest], None
        for use in uses:
            packed = ast.Call(ast.Name("tuple", ast.Load()), [ast.List(use.args[count:], ast.Load())], [])
            use.args[count:] = [ast.fix_missing_locations(ast.copy_location(packed, use))]


class _NamedLambdas(ast.NodeTransformer):
    def visit_ClassDef(self, node: ast.ClassDef) -> ast.stmt:
        node.body = [self.visit(each) if isinstance(each, ast.FunctionDef) else each for each in node.body]
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.stmt:
        match node:
            case ast.Assign([ast.Name(name)], ast.Lambda(arguments, value)):
                made = ast.parse(f"def {name}(): pass").body[0]
                assert isinstance(made, ast.FunctionDef)
                made.args, made.body = arguments, [ast.copy_location(ast.Return(value), value)]
                return ast.copy_location(made, node)
        return node


def comments(code: str, offset: int = 0) -> Iterator[n.Remark]:
    try:
        for token in tokenize.generate_tokens(io.StringIO(code).readline):
            if token.type == tokenize.COMMENT:
                yield n.Remark(
                    Place(token.start[0] + offset, token.start[1] + 1),
                    token.string.lstrip("#").removeprefix(" "),
                )
    except (tokenize.TokenError, SyntaxError):
        return  # The item that holds the error is refused.
