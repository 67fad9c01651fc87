import pytest

SUM = "{ long s = 0; for (auto x : a) s += x; return s; }"
JAVA_SUM = SUM.replace("auto", "long")

CASES = {
    "python": [
        ("SUM", "pass", "def f_gold(a, n):\n    return a[n - 1] + f_gold(a, n - 1) if n else 0"),
        ("SUM", "pass", "def f_gold(a, n):\n    print('noise')\n    return reduce(lambda x, y: x + y, a)"),
        (
            "SUM",
            "pass",
            "def h(a):\n  return sum(a)\ndef g(a, n):\n  return h(a)\nif __name__ == '__main__': 1/0",
        ),
        # A recursive call must not reach the gold function.
        ("SUM", "wrong output", "def f_gold(a, n):\n    return f_gold(a, 9) if n < 9 else 0"),
        ("SUM", "wrong output", "def f_gold(a, n):\n    return 6"),
        ("SUM", "compile error", "def f_gold(a, n:\n    return 0"),
        ("SUM", "runtime error", "def f_gold(a):\n    return sum(a)"),
        ("SUM", "runtime error", "def f_gold(a, n):\n    exit(0)"),
        ("SUM", "time-out", "def f_gold(a, n):\n    while True: pass"),
        ("NEGATE", "pass", "def f_gold(a, n):\n    a[:] = [-x for x in a]"),
        ("NEGATE", "wrong output", "def f_gold(a, n):\n    a = [-x for x in a]"),
    ],
    "java": [
        ("SUM", "pass", f"static long f_gold(int[] a, int n) {JAVA_SUM}"),
        ("SUM", "pass", f"static long f_gold(long a[], Long n) {JAVA_SUM}"),
        ("SUM", "pass", f"static long f_gold(final ArrayList<Integer> a, long n) {JAVA_SUM}"),
        (
            "SUM",
            "pass",
            f"import java.util.*;\npublic class A {{ static long g(List<Long> a, int n) {JAVA_SUM} }}",
        ),
        (
            "SUM",
            "pass",
            "static int f_gold(int[] a, long n) { return BigInteger.ONE.signum() * (n > 2 ? 6 : -2); }",
        ),
        ("SUM", "compile error", "static int f_gold(double[] a, long n) { return 0; }"),
        ("SUM", "compile error", "static int f_gold(Set<Integer> a, long n) { return 0; }"),
        ("SUM", "compile error", f"static long f_gold(int[] a) {JAVA_SUM}"),
        ("SUM", "runtime error", "static int f_gold(int[] a, int n) { return a[n]; }"),
        ("SUM", "time-out", "static int f_gold(int[] a, int n) { while (true) {} }"),
        ("NEGATE", "pass", "static void f_gold(List<Long> a, int n) { a.replaceAll(x -> -x); }"),
        (
            "NEGATE",
            "wrong output",
            "static void f_gold(List<Long> a, int n) { a.replaceAll(x -> -x); a.add(0L); }",
        ),
        ("NEGATE", "wrong output", "static void f_gold(long[] a, int n) {}"),
    ],
    "cpp": [
        ("SUM", "pass", f"long f_gold(vector<int> a, int n) {SUM}"),
        ("SUM", "pass", f"long f_gold(const std::vector<long long>& a, long n) {SUM}"),
        ("SUM", "pass", "long f_gold(long long a[], int n) { return accumulate(a, a + n, 0L); }"),
        ("SUM", "pass", f"template <class T> long f_gold(vector<T>& a, int n) {SUM}"),
        (
            "SUM",
            "pass",
            f"#include <vector>\nlong total(vector<int> a, int n) {SUM}\nint main() {{ return 1; }}",
        ),
        ("SUM", "compile error", f"long f_gold(vector<double> a, int n) {SUM}"),
        ("SUM", "compile error", f"long f_gold(string a, int n) {SUM}"),
        ("SUM", "compile error", f"long f_gold(vector<int> a) {SUM}"),
        ("SUM", "runtime error", "int f_gold(vector<int> a, int n) { return a.at(n); }"),
        ("SUM", "time-out", "int f_gold(int* a, int n) { for (;;) {} }"),
        ("NEGATE", "pass", "void f_gold(vector<long>& a, int n) { for (auto& x : a) x = -x; }"),
        ("NEGATE", "wrong output", "void f_gold(vector<int> a, int n) { for (auto& x : a) x = -x; }"),
    ],
}


@pytest.mark.parametrize("language", CASES)
def test_outcomes(script_set, judge, language):
    verdicts = judge.judge(
        [(script_set.scripts[language][problem], code) for problem, _, code in CASES[language]]
    )
    got = [
        (case[0], verdict.outcome, case[2]) for case, verdict in zip(CASES[language], verdicts, strict=True)
    ]
    assert got == CASES[language]


def test_a_script_that_fails_with_its_own_gold_is_found_by_running_it(script_set, judge):
    scripts = script_set.scripts["python"]
    assert judge.usable([scripts["SUM"], scripts["BROKEN"]]) == [True, False]


def test_a_candidate_is_run_once(script_set, judge):
    attempt = (
        script_set.scripts["python"]["SUM"],
        "def f_gold(a, n):\n    raise ValueError(os.urandom(8).hex())",
    )
    first, second = judge.judge([attempt, attempt])
    assert "ValueError" in first.detail
    assert [first] == [second] == judge.judge([attempt])
