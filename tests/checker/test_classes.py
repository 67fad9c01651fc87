"""The cases of `classes.toml` all run in one batch."""

import tomllib
from pathlib import Path

import msgspec
import pytest

from transglot.checker import PortJob, check_ports, try_types
from transglot.ir import types
from transglot.languages import NAMES

CASES = tomllib.loads(Path(__file__).with_name("classes.toml").read_text(encoding="utf-8"))
RIGHT = [
    (name, target) for name, case in CASES.items() for target in [key for key in case if key in NAMES][1:]
]
WRONG = [(name, number) for name, case in CASES.items() for number in range(len(case["wrong"]))]


def job_of(name, target, old="", new="", **more):
    case = CASES[name]
    source = next(iter(case))
    assert old in case[target]
    return PortJob(source, case[source], target, case[target].replace(old, new), **more)


@pytest.fixture(scope="module")
def results():
    jobs = {key: job_of(*key) for key in RIGHT}
    jobs |= {(name, number): job_of(name, *CASES[name]["wrong"][number][:3]) for name, number in WRONG}
    return dict(zip(jobs, check_ports(list(jobs.values())), strict=True))


@pytest.mark.parametrize(("name", "target"), RIGHT)
def test_right_ports_are_verified(name, target, results):
    open_ = {each.name: each.verdict for each in results[name, target] if each.verdict.status != "verified"}
    assert list(open_) == CASES[name].get("open", {}).get(target, []), open_


@pytest.mark.parametrize(("name", "number"), WRONG)
def test_a_wrong_port_is_blamed_on_its_method(name, number, results):
    culprit, *says = CASES[name]["wrong"][number][3:]
    wrong = {each.name: each.verdict for each in results[name, number] if each.verdict.status == "mismatch"}
    assert list(wrong) == [culprit], wrong or results[name, number]
    assert all(text in msgspec.json.encode(wrong[culprit]).decode() for text in says), wrong


def test_only_the_method_that_holds_an_error_is_broken():
    jobs = [
        job_of("stack", "cpp", "items.pop_back()", "items.pop_last()"),
        job_of("stack", "python", "raise IndexError", "raise Missing"),
        job_of("shapes", "java", "T item = first.item", "T item = first.absent"),
    ]
    for rows, (culprit, other) in zip(
        check_ports(jobs), [("Stack.pop", "Stack.push")] * 2 + [("Queue.take", "Queue.put")], strict=True
    ):
        verdicts = {each.name: each.verdict for each in rows}
        assert [each.name for each in rows if each.is_broken] == [culprit]
        assert verdicts[culprit].compiler_message
        assert (verdicts[other].status, verdicts[other].blamed) == ("unchecked", culprit)
    assert verdicts["Square.area"].status == "verified"


def test_names_pair_and_lines_choose():
    job = job_of("stack", "python", "def push", "def push_2", names={(9, "push"): "Stack.push_2"}, lines=[9])
    ((push,),) = check_ports([job])
    assert (push.name, push.verdict.status) == ("Stack.push", "verified")


def test_a_translation_that_is_outgrown_says_so():
    source = """
class Power:
    def __init__(self):
        self.base = 3
    def of(self, n: int):
        return self.base ** (n % 90)
"""
    java = """class Power {
        private long base = 3;
        long of(long n) {
            long p = 1;
            for (long i = Math.floorMod(n, 90); i > 0; i--) p = Math.multiplyExact(p, base);
            return p;
        }
    }"""
    ((constructor, method),) = check_ports([PortJob("python", source, "java", java)])
    assert (constructor.outgrows, method.outgrows) == (False, True)


def test_types_of_methods_are_tried():
    code = """
class Tag:
    def __init__(self, x):
        self.x = x
    def wrap(self, y):
        return "<".join([self.x]) + y
"""
    assert try_types([("python", code)]) == [{3: (types.Str(),), 5: (types.Str(),)}]
