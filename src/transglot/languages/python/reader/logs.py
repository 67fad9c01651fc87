"""`logging` as it behaves where nothing sets it up: warnings and worse go to stderr, and the rest nowhere."""

import ast
import re

from transglot.languages.python.reader.trees import last_name, placed, replaced
from transglot.languages.python.walking import descendants

_SETTING_UP = re.compile(r"basicConfig|setLevel|Handler|dictConfig|fileConfig|logging\.disable")


def plain_logs(module: ast.Module, code: str) -> None:
    """A call that would write nothing stays as a comment."""
    if "import logging" not in code or _SETTING_UP.search(code):
        return
    made = [e for e in module.body if isinstance(e, ast.Assign) and last_name(e.value) == "getLogger"]
    loggers = {"logging", *(ast.unparse(each.targets[0]) for each in made)}
    changes: dict[ast.AST, ast.AST] = {}
    for node in descendants(module):
        match node:
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), level), [message, *values], [])) if (
                name in loggers
            ):
                if level in ("debug", "info"):
                    changes[node] = placed(ast.Expr(ast.Constant(ast.unparse(node))), node)
                elif level in ("warning", "error", "critical"):
                    text = ast.BinOp(message, ast.Mod(), ast.Tuple(values, ast.Load())) if values else message
                    changes[node] = placed(
                        ast.parse(f"print({ast.unparse(text)}, file=sys.stderr)").body[0], node
                    )
    replaced(module, changes)
    used = {
        each.id
        for each in descendants(module)
        if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Load)
    }
    module.body = [
        e
        for e in module.body
        if not (isinstance(e, ast.Assign) and e in made) or last_name(e.targets[0]) in used
    ]
