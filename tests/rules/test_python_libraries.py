"""Python as libraries have it. Each program is translated and run, and all must print the same."""

import re
from pathlib import Path

import pytest

import transglot
from transglot.ir import types as t
from transglot.ir.validator import faults
from transglot.rules import Request
from transglot.rules.engine import read

_, *_PIECES = re.split(
    r"^=== (.+)\n", Path(__file__).with_name("python_libraries.txt").read_text(), flags=re.M
)
PROGRAMS = dict(zip(_PIECES[::2], _PIECES[1::2], strict=True))
TARGETS = ("java", "cpp")
TEXTS = t.ListOf(t.STR)

UNCALLED = [
    ("DIGITS = 'abc'\ndef f(n, charset=DIGITS):\n    return charset[n]\n", [t.BIG, t.STR]),
    ("SEEN = {'ab': 1}\ndef f(key):\n    return key in SEEN\n", [t.STR]),
    ("def g(x: float):\n    return x\ndef f(a):\n    return g(a)\n", [t.F64]),
    (
        'def f(a, b):\n    """:param float a: one\n    :type b: list of strings"""\n    return a, b\n',
        [t.F64, TEXTS],
    ),
    ('def f(a):\n    """Args:\n        a (List[str], optional): some"""\n    return a\n', [TEXTS]),
    ('def f(a):\n    """Parameters\n    ---\n    a : bool\n    """\n    return a\n', [t.BOOL]),
    ("def f(a):\n    if not isinstance(a, str):\n        raise TypeError\n    return a\n", [t.STR]),
    ("def g(word: str):\n    return word\ndef f(a):\n    return [g(each) for each in a]\n", [t.STR]),
    ("def f(a, key):\n    return key(a + 1) + 1\n", [t.BIG, t.FunctionOf((t.BIG,), t.BIG)]),
]
REFUSED = [
    (
        "import threading\nclass A:\n    def __init__(self):\n        self.lock = threading.Lock()\n"
        "        self.size = 1\n    def hold(self):\n        self.lock.acquire()\n"
        "    def count(self):\n        return self.size\n",
        {"A.hold": "`lock`", "<module>": "threading.Lock"},
    ),
    ("def f():\n    return [lambda: i for i in range(3)]\n", {"f": "`i` changes"}),
    ("def f():\n    def g(seen=[]):\n        return seen\n    return g()\n", {"f": "mutable default"}),
    (
        "class A:\n    pass\ndef g(n):\n    return [n] if n else 'no'\n"
        "def f():\n    return g(1).index(1.5, {})\n",
        {"f": "str | list[int]"},
    ),
    ("def f(a=1, **options):\n    return f(**options) if a else len(options)\n", {"f": "**kwargs"}),
    ("def f():\n    return 1\ndef f():\n    return 2\ndef g():\n    return f()\n", {"f": "a later one"}),
    (
        "class A:\n    table = {}\n    for i in range(3):\n        table[i] = i\n"
        "    def size(self):\n        return len(self.table)\n    def one(self):\n        return 1\n",
        {"A.size": "`table`", "<module>": "this statement in a class"},
    ),
    (
        "class A:\n    def __enter__(self):\n        return 1\n    def __exit__(self, kind, error, trace):\n"
        "        return True\ndef f():\n    with A():\n        raise ValueError\n",
        {"f": "stops an exception"},
    ),
    (
        "class A:\n    def __init__(self):\n        self.names = ['ab']\n    def first(self):\n"
        "        return self.names[0].upper()\n    def load(self, state):\n"
        "        self.names = state + 1\n",
        {"A.load": "holds both"},
    ),
]
ORDERS = """\
import java.util.*;
public class Main {
    public static void main(String[] args) {
        TreeSet<Integer> set = new TreeSet<>(List.of(5, 1));
        TreeMap<Integer, Integer> map = new TreeMap<>();
        long sum = 0;
        for (int i = 0; i < 50; i++) {
            int v = i * 37 % 53;
            set.add(v);
            map.merge(v % 20, 1, Integer::sum);
            Integer below = set.floor(v - 1), above = map.higherKey(v % 20);
            sum = sum * 3 % 1000003 + (below == null ? 0 : below) + (above == null ? 0 : above);
            sum += set.first() + map.lastKey();
            if (i % 3 == 0) set.pollFirst();
            if (i % 5 == 4) map.remove(map.firstKey());
        }
        TreeSet<Integer> rest = new TreeSet<>(set);
        rest.removeAll(List.of(set.last()));
        Set<Integer> linked = new LinkedHashSet<>(List.of(3, 1, 2));
        linked.remove(1);
        linked.add(1);
        Map<List<Integer>, Set<Set<Integer>>> deep = new LinkedHashMap<>();
        deep.computeIfAbsent(List.of(1, 2), key -> new HashSet<>()).add(Set.of(1));
        System.out.println(sum + " " + rest.last() + " " + map + linked + deep);
        try {
            throw new NoSuchElementException("gone");
        } catch (NoSuchElementException error) {
            System.out.println(error.getMessage());
        }
    }
}
"""


OVERLOADS = """\
public class Main {
    static class A {
        String add(int x) { return "A1"; }
        String put(int x) { return "Ai"; }
        String put(String s) { return "As"; }
        String both() { return put("s") + put(1); }
    }
    static class B extends A {
        String add(int i, int x) { return "B2"; }
        String put(String s) { return "Bs" + super.put(s); }
    }
    public static void main(String[] args) {
        B b = new B();
        System.out.println(b.add(1) + b.add(1, 2) + b.both());
    }
}
"""


def unchecked(code, target, source="python"):
    return transglot.translate(code, source, target, engine="rules", check=False)


def refusals(result):
    return {each.name: each.reason for each in result.report.functions() if each.status != "unchecked"}


@pytest.fixture(scope="module")
def printed(run_all):
    found = {"python": run_all("python", list(PROGRAMS.values()))}
    for target in TARGETS:
        results = [unchecked(code, target) for code in PROGRAMS.values()]
        assert list(filter(None, map(refusals, results))) == []
        found[target] = run_all(target, [each.code for each in results])
    return {language: dict(zip(PROGRAMS, outputs, strict=True)) for language, outputs in found.items()}


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_translation_prints_what_its_source_does(name, target, printed):
    assert printed["python"][name].strip() and "Traceback" not in printed["python"][name]
    assert printed[target][name] == printed["python"][name]


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_reader_makes_valid_ir(name):
    module = read(Request(PROGRAMS[name], "python", ""))
    assert [fault for function in module.accepted() for fault in faults(function)] == []


@pytest.mark.parametrize(("code", "types"), UNCALLED)
def test_a_function_that_nothing_calls_gets_the_types_that_its_file_suggests(code, types):
    [function] = (each for each in read(Request(code, "python", "")).accepted() if each.name == "f")
    assert [each.type for each in function.parameters] == types


@pytest.mark.parametrize(("code", "expected"), REFUSED)
def test_a_refusal_costs_only_what_needs_it(code, expected):
    found = refusals(unchecked(code, "java"))
    assert found.keys() == expected.keys()
    assert all(expected[name] in reason for name, reason in found.items())


def test_a_table_that_top_level_code_fills_is_ready_without_main():
    code = "T = []\nfor i in range(9):\n    T.append(i * i)\ndef f(n: int):\n    return T[n % 9]\n"
    report = transglot.translate(code, "python", "java", engine="rules").report
    assert [each.status for each in report.functions() if each.name == "f"] == ["verified"]


def test_a_wrong_annotation_gives_way_to_what_the_code_does():
    assert not refusals(
        unchecked("def f(word: str):\n    seen: list[int] = [word]\n    return seen\n", "java")
    )


def test_sets_and_maps_keep_their_orders_in_python_and_search_by_halving(run_all):
    code = unchecked(ORDERS, "python", "java").code
    assert "floor_key(" in code and "SortedDict()" in code
    assert run_all("python", [code]) == run_all("java", [ORDERS])


def test_overloads_are_inherited_and_overridden_in_python(run_all):
    code = unchecked(OVERLOADS, "python", "java").code + 'print(B().add(1), B().put("x"), B().put(1))\n'
    assert run_all("python", [code]) == ["A1B2BsAsAi\nA1 BsAs Ai\n"]


@pytest.mark.parametrize("target", TARGETS)
def test_integers_among_floats_are_kept_apart_where_the_check_sees_them(target):
    code = """\
scores = {"al": 90, "bo": 72.5}
scores["cy"] = 80
best = max(scores, key=scores.get)
print(best, scores, sorted(scores.values()))
print(sorted(scores.items(), key=lambda kv: -kv[1]), sum(scores.values()) / len(scores))
vals = [4, 9]
vals.append(0.5)
vals.sort()
print(vals, [v * 2 for v in vals], min(vals[1], vals[2]))
print(f"{vals[2]:.1f}", vals[1] > 3, abs(vals[1]), round(vals[0]))
"""
    result = transglot.translate(code, "python", target, engine="rules")
    assert [each.status for each in result.report.functions()] == ["verified"]
