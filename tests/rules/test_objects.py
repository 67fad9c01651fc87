"""What the rules refuse among objects, iterators and foreign libraries, and what that costs."""

import pytest

import transglot

KEPT = """\
class Box:
    def __init__(self, items):
        self.items = items

    def total(self):
        return sum(self.items)

def f():
    items = [1]
    box = Box(items)
    {}
    return box.total()
"""
COUNTER = "static Supplier<Integer> f() {\n  int[] count = {0};\n  return () -> ++count[0];\n}"
ENDLESS = """\
def naturals():
    n = 0
    while True:
        n += 1
        yield n

def f():
    squares = (n * n for n in naturals())
    return squares
"""
LOOSE_GUARD = """\
struct Guard { ~Guard() { std::cout << "end"; } };
int f() { std::vector<Guard> guards(2); return 0; }
"""
NUMPY = """\
import numpy as np
from numpy.linalg import norm

UNIT = np.eye(2)

class Grid:
    def __init__(self, size: int):
        self.size = size

    def cells(self) -> np.ndarray:
        return np.zeros(self.size)

    def area(self) -> int:
        return self.size * self.size

def length(vector: np.ndarray) -> float:
    return norm(vector)

print(Grid(3).area())
"""
ROWS = "def f():\n    rows = [[1], [2, 3]]\n    {}\n    return rows\n"
KEPT_AS_ITEM = """\
def keep(rows, row):
    rows.append(row)

def f():
    rows, row = [], [1]
    keep(rows, row)
    row.append(2)
    return rows
"""
CLONED_RING = """\
import copy

class Node:
    def __init__(self):
        self.next = self

def f():
    return copy.deepcopy(Node())
"""
POINTER_KEYS = """\
struct P { int a; bool operator==(const P& other) const { return a == other.a; } };
int f(std::unordered_set<P*>& seen, P* one) { return seen.count(one); }
"""
BOTH_NAMES = "int g;\nint bump(int& a) { a++; return g; }\nint f() { return bump(g); }"
EARLY_CALL = """\
struct Base { int n; Base() { n = size(); } virtual int size() { return 0; } };
struct Heir : Base { int size() override { return 1; } };
"""
PART_OF_ROWS = "int g[2][3];\nvoid f() { std::fill(&g[0][0], &g[0][0] + 4, 1); }"
RAW_CHANGE = """\
import java.util.*;
class Cell {
    Object value;
    void put(Object value) { this.value = value; }
    void addTo(List items) { items.add(value); }
    void fill(List<String> names) { addTo(names); }
}
"""
MADE_TWICE = """\
class Bag:
    def __init__(self, items):
        self.items = items

class Full(Bag):
    def __init__(self):
        items = [1]
        super().__init__(items)
        items.append(2)
"""
SEEN_BY_BASE = """\
class Base:
    def __init__(self):
        self.size = self.measure()

    def measure(self):
        return 0

class Sized(Base):
    def __init__(self, count: int):
        self.count = count
        super().__init__()

    def measure(self):
        return self.count
"""


def refusals(code, source, target):
    report = transglot.translate(code, source, target, engine="rules", check=False).report
    return {each.name: each.reason for each in report.functions() if each.status == "untranslated"}


@pytest.mark.parametrize(
    ("code", "source", "target", "name", "construct"),
    [
        (KEPT.format("items.append(2)"), "python", "cpp", "f", "share a container"),
        (ENDLESS, "python", "java", "f", "may never end"),
        (LOOSE_GUARD, "cpp", "java", "Guard.~Guard", "a destructor with effects"),
        (
            ROWS.format("longest = max(rows, key=len); longest.append(0)"),
            "python",
            "cpp",
            "f",
            "share a container",
        ),
        (ROWS.format("copy = rows[:]; copy[0].append(0)"), "python", "cpp", "f", "share a container"),
        (ROWS.format("table = {1: [2]}; table.get(1, []).append(0)"), "python", "cpp", "f", "through a copy"),
        (ROWS.format("table = dict.fromkeys('ab', [1])"), "python", "java", "f", "one container"),
        (
            ROWS.format("few = [e for e in rows if e]; few[0].append(0)"),
            "python",
            "cpp",
            "f",
            "share a container",
        ),
        (
            ROWS.format("one = [1]\n    for e in (one, rows[0]): e.pop()"),
            "python",
            "cpp",
            "f",
            "through a copy",
        ),
        *(
            (ROWS.format(change), "python", "cpp", "f", "through a copy")
            for change in (
                "pass\n    for e in sorted(rows): e.pop()",
                "table = {1: [2]}; table.setdefault(2, rows[0]).append(0)",
                "pass\n    def grow(row): row.append(0)\n    grow(max(rows))",
            )
        ),
        (
            ROWS.format("one = [1]; e = max(one, rows[0], key=len); e.pop(); print(one)"),
            "python",
            "cpp",
            "f",
            "share a container",
        ),
        (KEPT_AS_ITEM, "python", "cpp", "f", "share a container"),
        (CLONED_RING, "python", "java", "f", "may lead back to itself"),
        (POINTER_KEYS, "cpp", "java", "f", "looking for a pointer"),
        (BOTH_NAMES, "cpp", "java", "f", "by reference to a function that also uses it"),
        (EARLY_CALL, "cpp", "python", "Base.Base", "which a subclass overrides"),
        (PART_OF_ROWS, "cpp", "python", "f", "several rows"),
        (RAW_CHANGE, "java", "cpp", "Cell.fill", "through a raw type"),
        (MADE_TWICE, "python", "java", "Full.__init__", "before the call of another constructor"),
        (SEEN_BY_BASE, "python", "java", "Sized.__init__", "before the call of another constructor"),
    ],
)
def test_what_a_target_cannot_keep_is_refused(code, source, target, name, construct):
    found = refusals(code, source, target)
    assert list(found) == [name]
    assert construct in found[name]


@pytest.mark.parametrize(
    ("code", "source", "target"),
    [
        (KEPT.format("print(len(items))"), "python", "cpp"),
        (KEPT.format("items.append(2)"), "python", "java"),
        (COUNTER, "java", "python"),
        (COUNTER, "java", "cpp"),
        (RAW_CHANGE, "java", "python"),
        (ROWS.format("longest = max(rows, key=len); print(longest)"), "python", "cpp"),
        (ROWS.format("copy = rows[:]; copy.append([0])"), "python", "cpp"),
    ],
)
def test_the_same_is_translated_where_it_can_be_kept(code, source, target):
    assert refusals(code, source, target) == {}


@pytest.mark.parametrize("target", ["java", "cpp"])
def test_a_foreign_library_costs_only_its_users_and_is_named(target, run_all):
    found = refusals(NUMPY, "python", target)
    assert sorted(found) == ["<module>", "Grid.cells", "length"]
    assert all("numpy" in reason for reason in found.values())
    code = transglot.translate(NUMPY, "python", target, engine="rules", check=False).code
    assert run_all(target, [code], standalone=True) == ["9\n"]


STUBS = {
    "python": """
import secrets


class Die:
    def roll(self, sides=6, loaded=None):
        return secrets.randbelow(sides) if loaded is None else loaded + 1


if len("a") > 1:
    print(Die().roll(), Die().roll(8, 2))
print(9)
""",
    "java": """
import java.util.List;

public class Main {
    interface Counter {
        <T> int count(List<T> items);
    }

    static class Plain implements Counter {
        public <T> int count(List<T> items) { return Thread.activeCount() + items.size(); }
    }

    public static void main(String[] args) {
        Counter counter = new Plain();
        System.out.println(counter == null ? counter.count(List.of(1)) : 9);
    }
}
""",
}


@pytest.mark.parametrize(("source", "target"), [("python", "java"), ("python", "cpp"), ("java", "cpp")])
def test_the_callers_of_a_stub_compile(source, target, run_all):
    assert refusals(STUBS[source], source, target)
    code = transglot.translate(STUBS[source], source, target, engine="rules", check=False).code
    assert run_all(target, [code], standalone=True) == ["9\n"]


RAW_BASE = """\
public class Main {
    interface Source<T> { T take(); }
    static class Box<E> { E item; }
    static class Boxes implements Source<Box> { public Box take() { return null; } }
    public static void main(String[] x) { System.out.println(9); }
}
"""
TRUTH_CONSTANTS = """\
import enum

class Bound(enum.Enum):
    CLOSED = True
    OPEN = False

print(9 if Bound.CLOSED.value and not Bound.OPEN.value else 0)
"""


@pytest.mark.parametrize(
    ("source", "code"), [("java", RAW_BASE), ("python", TRUTH_CONSTANTS)], ids=["raw base", "truth constants"]
)
def test_an_odd_class_leaves_a_program_that_runs(source, code, run_all):
    made = transglot.translate(code, source, "cpp", engine="rules", check=False).code
    assert run_all("cpp", [made], standalone=True) == ["9\n"]


def test_every_line_of_a_members_comment_is_indented():
    code = (
        "class A {\n  B b;\n  /** One.\n   * Two. */\n  int f() { return b.x; }\n}\nclass B { int x; A a; }"
    )
    made = transglot.translate(code, "java", "cpp", engine="rules", check=False).code
    assert "    /**\n     * One.\n     * Two.\n     */\n" in made


@pytest.mark.parametrize(("target", "kind"), [("cpp", "std::deque<"), ("java", "ArrayDeque<")])
@pytest.mark.parametrize("start", ["", "[[1]]", "items", "[each] for each in range(3)"])
def test_a_queue_gives_its_first_item_in_constant_time(start, target, kind):
    code = f"def f(items: list[list[int]]):\n  q = deque({start})\n  q.extend(items)\n  return q.popleft()\n"
    assert kind in transglot.translate(code, "python", target, engine="rules", check=False).code


FOREIGN_BASES = {
    "python": (
        "import threading\nclass Job(threading.Thread):\n"
        "    def __init__(self, n: int):\n        self.n = n\n"
        "    def area(self) -> int:\n        return self.n * self.n\n"
        "    def go(self):\n        self.start()\n",
        {"Job.__init__", "Job.go", "<module>"},
    ),
    "java": (
        "class Job extends Activity { int n; Job(int n) { this.n = n; } int area() { return n * n; }\n"
        "void go() { start(); } }\n"
        "class Counter implements Listener { int n; Counter() { n = 1; } int add() { return ++n; } }",
        {"Job.Job", "Job.go", "<module>"},
    ),
    "cpp": (
        "struct Job : QWidget { int n; Job(int n) : n(n) {}\n"
        "int area() { return n * n; }\nvoid go() { show(); } };",
        {"Job.Job", "Job.go", "<module>"},
    ),
}


@pytest.mark.parametrize(("source", "target"), [("python", "java"), ("java", "cpp"), ("cpp", "python")])
def test_an_unknown_base_costs_the_constructors_and_what_uses_it(source, target):
    code, lost = FOREIGN_BASES[source]
    assert refusals(code, source, target).keys() == lost


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ("java", "import org.absent.*;\nclass A { static int twice(int n) { return 2 * n; } }"),
        ("cpp", "#include <Absent/Library.hpp>\nint twice(int n) { return 2 * n; }"),
    ],
)
def test_a_library_that_is_not_installed_does_not_stop_the_check(source, code):
    assert transglot.translate(code, source, "python", engine="rules").report.counts() == {"verified": 1}


CLASHING = """\
class Shape:
    def grown(self):
        return Shape()

class Dot(Shape):
    def grown(self):
        return 0.5

def grow(shape: Shape):
    shape.grown()

grow(Shape())
print("grown")
grow(Dot())
"""


@pytest.mark.parametrize("target", ["java", "cpp"])
def test_an_override_of_another_type_throws_and_its_file_compiles(target, run_all):
    assert list(refusals(CLASHING, "python", target)) == ["Dot.grown"]
    code = transglot.translate(CLASHING, "python", target, engine="rules", check=False).code
    [printed] = run_all(target, [code])
    assert "does not compile" not in printed and "grown was not translated" in printed


PARTLY_MADE = """\
import numpy as np

class Bag:
    def __init__(self, size: int):
        self.items = [size]
        if size < 0:
            self.items = list(np.arange(-size))
        self.limit = float("-inf" if size else "inf")

    def total(self):
        return sum(self.items)

print(Bag(3).total(), Bag(3).limit)
Bag(-1)
"""


@pytest.mark.parametrize("target", ["java", "cpp"])
def test_a_refused_branch_of_a_constructor_costs_only_the_calls_that_take_it(target, run_all):
    assert "numpy.arange" in refusals(PARTLY_MADE, "python", target)["<module>"]
    code = transglot.translate(PARTLY_MADE, "python", target, engine="rules", check=False).code
    code = code.replace("int main() {", "int main() { std::cout << std::unitbuf;")
    [printed] = run_all(target, [code])
    assert printed.startswith("3 -inf\n") and "__init__ was not translated" in printed


def test_a_program_whose_library_is_missing_is_no_mismatch():
    report = transglot.translate(
        "import no_such_library\nprint(1)\n", "python", "java", engine="rules"
    ).report
    assert "mismatch" not in report.counts() and "verified" not in report.counts()
