"""How the check and the model change what the rules wrote."""

import pytest

import transglot
from transglot.api import neural_engine
from transglot.api.folders import Folder
from transglot.api.programs import Program
from transglot.api.report import Report
from transglot.api.translation import Options
from transglot.checker.verdicts import SAMPLES

REFUSED = "def {0}(n: int) -> int:\n    return eval('n') % 5\n"


def statuses(report):
    return {each.name: (each.status, each.engine) for each in report.functions()}


@pytest.fixture
def model_answers(monkeypatch):
    def propose(drafts, beam, model):
        for unit in (unit for draft in drafts for unit in draft.units if unit.function):
            body = answers[unit.name]
            code = body if "{" in body else f"static long {unit.name}(long n) {{ return {body}; }}"
            unit.candidates, unit.chosen = [code], 0

    answers = {}
    monkeypatch.setattr(neural_engine, "propose", propose)
    return answers


def test_only_a_verified_answer_of_the_model_becomes_code(model_answers):
    model_answers.update(right="Math.floorMod(n, 5L)", wrong="n % 5")
    source = (
        REFUSED.format("right")
        + REFUSED.format("wrong")
        + "def user(n: int) -> int:\n    return right(n) + 1\n"
    )
    code, report = transglot.translate(source, "python", "java")
    assert statuses(report) == {
        "right": ("verified", "neural"),
        "wrong": ("untranslated", "rules"),
        "user": ("verified", "rules"),
    }
    assert "\n        return Math.floorMod(n, 5L);" in code
    assert "// A guess, not to be trusted:" in code and "//     return n % 5;" in code


@pytest.mark.parametrize(
    ("target", "answer", "engine"),
    [
        ("java", "Math.floorMod(n, 5L)", "neural"),
        ("cpp", "long long right(long long n) { return (n % 5 + 5) % 5; }", "neural"),
        ("cpp", "int right(const long long& n) { return (n % 5 + 5) % 5; }", "rules"),
    ],
)
def test_the_model_helps_in_a_project_where_its_answer_fits(model_answers, files, target, answer, engine):
    model_answers.update(right=answer)
    library = REFUSED.format("right") + "def one() -> int:\n    return 1\n"
    user = "from lib import one\ndef user(n: int) -> int:\n    return one() + n % 2\n"
    folder = files({"lib.py": library, "user.py": user})
    report = Report(list(Folder(folder, None, Options(target), folder.parent / "out", None).translate(False)))
    assert statuses(report)["right"] == ("verified" if engine == "neural" else "untranslated", engine)
    assert statuses(report)["user"] == ("verified", "rules")


def test_an_answer_that_breaks_a_caller_is_taken_back(model_answers):
    model_answers.update(right="static Object right(long n) { return Math.floorMod(n, 5L); }")
    source = REFUSED.format("right") + "def user(n: int) -> int:\n    return right(n) + 1\n"
    code, report = transglot.translate(source, "python", "java")
    assert statuses(report)["right"] == ("untranslated", "rules")
    assert statuses(report)["user"] == ("unchecked", "rules") and "right was not translated" in code


def test_without_a_check_the_answer_of_the_model_stays_a_comment(model_answers):
    model_answers.update(right="Math.floorMod(n, 5L)")
    code, report = transglot.translate(REFUSED.format("right"), "python", "java", check=False)
    assert statuses(report) == {"right": ("untranslated", "rules")}
    assert "//     return Math.floorMod(n, 5L);" in code


def test_a_constant_needs_no_status_once_a_verified_function_uses_it():
    source = "static final int BASE = 7;\nstatic int f(int n) { return n % BASE; }\n"
    _, report = transglot.translate(source, "java", "python")
    assert statuses(report) == {"f": ("verified", "rules")}
    _, report = transglot.translate(source + "static int unused = 1;", "java", "python")
    assert statuses(report)["<module>"] == ("unchecked", "rules")


def test_a_source_that_does_not_compile_is_translated_and_says_so():
    code, report = transglot.translate("static int f(int n) { if (n > 0) return 1; }", "java", "python")
    [function] = report.functions()
    assert function.status == "unchecked" and "does not compile" in function.reason
    assert "def f(" in code


def test_a_program_is_checked_on_its_sample():
    source = 'if input() == "open sesame":\n    print(-7 // 2)\n'
    _, report = transglot.translate(source, "python", "java", stdin="open sesame\n")
    [function] = report.functions()
    assert function.name == "<module>" and SAMPLES in function.range


@pytest.mark.parametrize("spoilt", ["return n + 1;", "UNUSED = 7;"])
def test_code_that_does_not_compile_is_never_passed_in_silence(monkeypatch, spoilt):
    def texts(program, **options):
        return {
            path: code.replace(spoilt, f"{spoilt[:-1]} + nonsense;")
            for path, code in real(program, **options).items()
        }

    real = Program.texts
    monkeypatch.setattr(Program, "texts", texts)
    source = "const int UNUSED = 7;\nint f(int n) { return n + 1; }\nint g(int n) { return n; }\n"
    code, report = transglot.translate(source, "cpp", "java", engine="rules")
    assert statuses(report)["g"] == ("verified", "rules")
    if "UNUSED" in spoilt:
        assert "<code>: its translation does not compile: cannot find symbol" in report.files[0].error
    else:
        assert (statuses(report)["f"][0], report.files[0].error) == ("untranslated", "")
        assert "f was not translated" in code


@pytest.mark.parametrize("target", ["java", "cpp"])
def test_corners_that_the_check_finds_are_mended(target):
    source = (
        "def pieces(s: str, k: int) -> list[str]:\n    return [s[i : i + k] for i in range(0, len(s), k)]\n"
        "def first_long(words: list[str]) -> str:\n    return next(w for w in words if len(w) > 2)\n"
    )
    _, report = transglot.translate(source, "python", target, engine="rules")
    assert statuses(report) == dict.fromkeys(("pieces", "first_long"), ("verified", "rules"))


def test_infinities_pass_through_pythons_mathematics():
    source = (
        "double side(int n) { return tan(1.0 / n); }\n"
        "bool is_power(int n) { double e = log(n) / log(8); return e - trunc(e) < 1e-6; }\n"
        "float share(int total, int n) { return (float) total / n; }\n"
    )
    _, report = transglot.translate(source, "cpp", "python", engine="rules")
    assert statuses(report) == dict.fromkeys(("side", "is_power", "share"), ("verified", "rules"))


def test_a_number_from_text_grows_past_64_bits_once_the_check_sees_it():
    source = "def joined(parts: list[int]) -> int:\n    return int(''.join(str(abs(p)) for p in parts))\n"
    code, report = transglot.translate(source, "python", "java", engine="rules")
    assert statuses(report) == {"joined": ("verified", "rules")} and "new BigInteger(" in code


@pytest.mark.parametrize(("written", "value"), [("String", '""'), ("Integer", "0")])
def test_a_null_that_is_chosen_for_a_generic_parameter_stays_null(written, value):
    source = (
        "class Box<T> {\n  T item;\n  Box(T item) { this.item = item; }\n"
        f"  static boolean f(int n) {{ return new Box<{written}>(n > 0 ? {value} : null).isEmpty(); }}\n"
        "  boolean isEmpty() { return item == null; }\n}\n"
    )
    _, report = transglot.translate(source, "java", "python", engine="rules")
    assert statuses(report)["Box.f"] == ("verified", "rules")
