"""A tiny set of scripts in TransCoder's layout."""

import pytest

from transglot.evaluation.benchmark import Benchmark
from transglot.evaluation.judge import Judge
from transglot.sandbox import Sandbox

PYTHON = """{gold}

#TOFILL

if __name__ == '__main__':
    param = [([1, 2, 3], 3), ([5, -7], 2)]
    filled_function_param = [([1, 2, 3], 3), ([5, -7], 2)]
    n_success = 0
    for i, parameters_set in enumerate(param):
        {compare}
            n_success += 1
    print("#Results: %i, %i" % (n_success, len(param)))"""

JAVA = """import java.util. *;
import javafx.util.Pair;
public class {name}{{
{gold}

//TOFILL

public static void main(String args[]) {{
    int n_success = 0;
    List<int[]> param0 = List.of(new int[]{{1, 2, 3}}, new int[]{{5, -7}});
    List<int[]> filled_function_param0 = List.of(new int[]{{1, 2, 3}}, new int[]{{5, -7}});
    List<Long> param1 = List.of(3L, 2L);
    for (int i = 0; i < param0.size(); ++i) {{
        {compare} n_success += 1;
    }}
    System.out.println("#Results:" + n_success + ", " + param0.size());
}}
}}"""

CPP = """#include <bits/stdc++.h>
using namespace std;
{gold}

//TOFILL

int main() {{
    int n_success = 0;
    vector<vector<int>> param0 {{{{1, 2, 3}}, {{5, -7}}}}, filled_function_param0 = param0;
    vector<int> param1 {{3, 2}};
    for (int i = 0; i < param0.size(); ++i) {{
        {compare} n_success += 1;
    }}
    cout << "#Results:" << " " << n_success << ", " << param0.size();
    return 0;
}}"""

PYTHON_RETURNS = "if f_filled(*parameters_set) == f_gold(*parameters_set):"
CPP_RETURNS = "if (f_filled(&param0[i].front(),param1[i]) == f_gold(&param0[i].front(),param1[i]))"
SUM = "{ int s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }"
NEGATE = "{ for (int i = 0; i < n; i++) a[i] = -a[i]; }"

SCRIPTS = {
    "python/SUM.py": PYTHON.format(gold="def f_gold(a, n):\n    return sum(a[:n])", compare=PYTHON_RETURNS),
    "python/BROKEN.py": PYTHON.format(gold="def f_gold(a, n):\n    return a + n", compare=PYTHON_RETURNS),
    "python/NEGATE.py": PYTHON.format(
        gold="def f_gold(a, n):\n    for i in range(n):\n        a[i] = -a[i]",
        compare="f_filled(*filled_function_param[i]); f_gold(*parameters_set)\n"
        "        if parameters_set == filled_function_param[i]:",
    ),
    "java/SUM.java": JAVA.format(
        name="SUM",
        gold=f"static int f_gold(int a[], long n) {SUM}",
        compare="if (f_filled(param0.get(i),param1.get(i)) == f_gold(param0.get(i),param1.get(i)))",
    ),
    "java/NEGATE.java": JAVA.format(
        name="NEGATE",
        gold=f"static void f_gold(int[] a, long n) {NEGATE}",
        compare="f_filled(filled_function_param0.get(i),param1.get(i)); f_gold(param0.get(i),param1.get(i));"
        "if (Arrays.equals(param0.get(i), filled_function_param0.get(i)))",
    ),
    "cpp/SUM.cpp": CPP.format(gold=f"int f_gold(int a[], int n) {SUM}", compare=CPP_RETURNS),
    "cpp/BROKEN.cpp": CPP.format(gold="int f_gold(int a[], int n) { return n; }", compare=CPP_RETURNS),
    "cpp/NEGATE.cpp": CPP.format(
        gold=f"void f_gold(int a[], int n) {NEGATE}",
        compare="f_filled(&filled_function_param0[i].front(),param1[i]);"
        "f_gold(&param0[i].front(),param1[i]);"
        "if (param0[i] == filled_function_param0[i])",
    ),
}


@pytest.fixture(scope="session")
def scripts_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scripts")
    for name, text in SCRIPTS.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.fixture(scope="session")
def script_set(scripts_folder):
    return Benchmark.load(scripts_folder)


@pytest.fixture(scope="module")
def judge():
    with Sandbox() as sandbox:
        yield Judge(sandbox, seconds=0.3)
