"""A dictionary whose keys are fixed names and whose values differ in type is an object with those fields."""

import ast
from collections.abc import Collection, Sequence
from keyword import iskeyword

from transglot.languages.python.reader.trees import placed, replaced
from transglot.languages.python.walking import descendants

Keys = tuple[str, ...]
_WORDS_IN_NAME = 2


def keys_of(node: ast.AST) -> Keys:
    """None unless it is a dictionary that could be such an object."""
    keys = [getattr(each, "value", None) for each in node.keys] if isinstance(node, ast.Dict) else []
    names = tuple(
        each for each in keys if isinstance(each, str) and each.isidentifier() and not iskeyword(each)
    )
    return names if len(set(names) - {"self"}) == len(keys) else ()


def make_records(modules: Sequence[ast.Module], wanted: Collection[Keys]) -> set[str]:
    """Give the names of the classes. Each module has its own."""
    made: set[str] = set()
    for module in modules if wanted else ():
        names, changes = dict[Keys, str](), dict[ast.AST, ast.AST]()
        for node in descendants(module):
            if isinstance(node, ast.Dict) and (keys := keys_of(node)) in wanted:
                if keys not in names:
                    names[keys] = _name(keys, made)
                    made.add(names[keys])
                    fields = "; ".join(f"{each}: Any" for each in keys)
                    home = placed(ast.parse(f"@dataclass\nclass {names[keys]}: {fields}").body[0], node)
                    module.body.insert(0, home)
                callee = ast.copy_location(ast.Name(names[keys], ast.Load()), node)
                changes[node] = ast.copy_location(ast.Call(callee, node.values, []), node)
        replaced(module, changes)
    return made


def _name(keys: Keys, taken: Collection[str]) -> str:
    name = "".join(each.title().replace("_", "") for each in keys[:_WORDS_IN_NAME]) + "Record"
    return f"{name}{len(taken) + 1}" if name in taken else name
