import pytest

from transglot.languages import syntax_of
from transglot.neural.annotations import with_inferred_types


@pytest.mark.parametrize(
    ("code", "header"),
    [
        ("def f(arr, n):\n    return arr[n] + 1", "(arr:list[int],n:int)->int"),
        ("def f(str, k=1):\n    return str.upper() == str[k:]", "(str:str,k:int=1)->bool"),
        ("def f(a: 'Tree', b: List[int]) -> Tree:\n    return a", "(a:'Tree',b:List[int])->Tree"),
        ("def f(n):\n    return elsewhere(range(n))", "(n:int)"),
        ("def f(*rest):\n    yield rest", "(*rest)"),
    ],
)
def test_what_is_known_and_not_yet_said_is_added(code, header):
    syntax = syntax_of("python")
    [function] = syntax.functions(code)
    tokens = with_inferred_types(function, syntax.tokens_of(function.outer))
    assert "".join(token.text for token in tokens).partition("<indent>")[0] == f"deff{header}"
