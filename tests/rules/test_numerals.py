"""Languages spell numbers differently. The check tries each way, and the guards follow the source."""

import pytest

import transglot
from transglot.languages import NAMES

SOURCES = {
    "python": "def f(text: str) -> int:\n    return int(text, 16)\n"
    "def g(text: str) -> int:\n    return int(text)\n",
    "java": "static long f(String text) { return Long.parseLong(text, 16); }\n"
    "static double g(String text) { return Double.parseDouble(text); }",
    "cpp": "int f(string text) { return stoi(text, nullptr, 0); }\n"
    "double g(string text) { return stod(text); }",
}
DIRECTIONS = [(source, target) for source in NAMES for target in NAMES if source != target]


@pytest.mark.parametrize(("source", "target"), DIRECTIONS)
def test_parsing_is_verified(source, target):
    report = transglot.translate(SOURCES[source], source, target, engine="rules").report
    assert [each.status for each in report.functions()] == ["verified", "verified"]


def test_a_verified_translation_reads_prefixes_and_underscores(run_all):
    code = transglot.translate(SOURCES["python"], "python", "cpp", engine="rules").code
    main = 'int main() { std::cout << (f("0xFF") == 255) << (g(" 1_000") == 1000); }'
    assert run_all("cpp", [f"#include <iostream>\n{code}{main}"]) == ["11"]


def test_python_spells_thousands_of_digits(run_all):
    source = "static int digits(int n) { return BigInteger.valueOf(7).pow(n).toString().length(); }"
    code = transglot.translate(source, "java", "python", engine="rules", check=False).code
    assert run_all("python", [f"{code}print(digits(6000))"]) == ["5071\n"]


def test_lifting_the_limit_on_digits_needs_no_code(run_all):
    source = "import sys\nsys.set_int_max_str_digits(0)\nprint(12)\n"
    code = transglot.translate(source, "python", "java", engine="rules", check=False).code
    assert run_all("java", [code]) == ["12\n"]
