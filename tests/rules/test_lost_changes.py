"""A change that is made under another name reaches the first, or else the rules refuse."""

import pytest

import transglot

JAVA = """
import java.util.*;
import java.util.function.*;

public class Main {{
    interface Source {{ List<Integer> data(); }}
    static class Bag implements Source {{
        List<Integer> items = new ArrayList<>();
        public List<Integer> data() {{ return items; }}
    }}
    static class Cell<T> {{
        T value;
        Cell(T value) {{ this.value = value; }}
        T get() {{ return value; }}
    }}
    static Map<Integer, List<Integer>> table = new TreeMap<>();
    static List<Integer> row(int key) {{
        List<Integer> found = table.get(key);
        if (found == null) {{
            found = new ArrayList<>();
            table.put(key, found);
        }}
        return found;
    }}
    static List<Integer> firstRow() {{ return row(0); }}
    static <T> T first(List<T> items) {{ return items.get(0); }}
    static <T> void each(List<T> items, Consumer<T> step) {{ for (T item : items) step.accept(item); }}

    static int f(List<Integer> items, List<List<Integer>> rows, Bag one, Bag other) {{
        {}
        return items.size() + rows.size() + one.items.size() + other.items.size();
    }}
}}
"""
PYTHON = """
import copy

SHARED = [1]


class Bag:
    def __init__(self, items: list[int] | None = None):
        self.items = items if items is not None else []


def either(one: list[int], other: list[int], is_first: bool) -> list[int]:
    return one if is_first else other


def f(items: list[int], bag: Bag) -> int:
    {}
    return len(items) + len(bag.items) + len(SHARED)
"""
CPP = """
#include <functional>
void twice(std::function<void(int&)> step, int& value) {{ step(value); step(value); }}
void lift(int& value) {{ value++; }}
struct Counter {{
    int count = 0;
    int f() {{ {} return count; }}
}};
"""


def reasons(code, source, target):
    report = transglot.translate(code, source, target, engine="rules", check=False).report
    return {e.name.rpartition(".")[2]: e.reason for e in report.functions() if e.status == "untranslated"}


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ("row(1).add(1);", "through a copy"),
        ("firstRow().add(1);", "through a copy"),
        ("first(rows).add(1);", "through a copy"),
        ("Source source = one; source.data().add(1);", "through a copy"),
        ("each(rows, row -> row.add(1));", "through a copy"),
        ("Supplier<List<Integer>> given = () -> items; given.get().add(1);", "through a copy"),
        ("Cell<List<Integer>> cell = new Cell<>(items); items.add(cell.get().size());", "share a container"),
        ("other.items = one.items; one.items.add(1);", "shares `items`"),
    ],
)
def test_from_java_to_cpp(change, reason):
    found = reasons(JAVA.format(change), "java", "cpp")
    assert list(found) == ["f"] and reason in found["f"]


@pytest.mark.parametrize(
    "change",
    [
        "other.items = one.items; one.items = new ArrayList<>(); other.items.add(1);",
        "Bag made = new Bag(); made.items.add(1); one.items = made.items;",
        "items.add(first(rows).size() + row(1).size());",
    ],
)
def test_a_container_that_is_taken_over_or_only_read_is_translated(change):
    assert reasons(JAVA.format(change), "java", "cpp") == {}


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ("either(items, bag.items, True).append(1)", "through a copy"),
        ("Bag(items).items.append(1)", "share a container"),
        ("bag.items = SHARED; bag.items.append(1)", "share"),
        ("twin = copy.copy(bag); twin.items.append(1)", "a copy that shares `items`"),
    ],
)
def test_from_python_to_cpp(change, reason):
    found = reasons(PYTHON.format(change), "python", "cpp")
    assert list(found) == ["f"] and reason in found["f"]


@pytest.mark.parametrize("target", ["python", "java"])
@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ("twice([](int& value) { value *= 2; }, count);", "assigns to a reference parameter"),
        ("twice(lift, count);", "assigns to a reference parameter"),
        ("auto before = [*this]() { return count; }; count++; count += before();", "copies `*this`"),
    ],
)
def test_from_cpp(change, reason, target):
    found = reasons(CPP.format(change), "cpp", target)
    assert list(found) == ["f"] and reason in found["f"]


ALIASES = """
import java.util.*;

public class Main {
    static class Holder {
        int[] items;
        Holder(int[] items) { this.items = items; }
        void negate() { items[0] = -7; }
    }
    static int[] first(List<int[]> rows) { return rows.get(0); }

    public static void main(String[] args) {
        int[] stored = {7}, kept = {7};
        List<int[]> rows = new ArrayList<>(), others = new ArrayList<>();
        rows.add(stored);
        rows.get(0)[0] = -7;
        new Holder(kept).negate();
        others.add(new int[] {7});
        first(others)[0] = -7;
        System.out.println(stored[0] / 2 + " " + kept[0] / 2 + " " + others.get(0)[0] / 2);
    }
}
"""


def test_a_division_knows_of_a_change_under_another_name(run_all):
    made = transglot.translate(ALIASES, "java", "python", engine="rules", check=False)
    assert run_all("python", [made.code]) == ["-3 -3 -3\n"]


def test_a_long_chain_of_calls_is_followed_once_a_function():
    steps = (f"def g{i}(k: int):\n    return g{i - 1}(k) if k else g{i - 1}(1)\n" for i in range(1, 40))
    code = (
        "ROW = [1]\ndef g0(k: int):\n    return ROW\n" + "".join(steps) + "def f():\n    g39(1).append(2)\n"
    )
    assert "through a copy" in reasons(code, "python", "cpp")["f"]
