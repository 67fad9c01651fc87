"""Random Python scripts, full of reused names and calls with effects, print the same when translated."""

import random

import pytest

import transglot

PRELUDE = """
def step(k):
    global a
    a = (a + k) % 11
    return a


def grow(k):
    xs.append(k % 7)
    return len(xs)


def bump():
    xs[0] = (xs[0] + 1) % 5
    return xs[0]

"""
START = 'a = 3\nb = 7\nc = -2\ns = "cab"\nxs = [4, 1, 2]\nys = [0, 5]\nd = {1: 2}\n'
# N is a number, C a condition, T a text, L a list, I an index, V a number's name, and B a block.
FORMS = {
    "V": ["a", "b", "c"],
    "N": [
        *("V", "V", "1", "2", "5", "(N + N)", "(N - N)", "(N * N % 9)", "(N // 2)", "(N % 4)", "min(N, N)"),
        *(
            "max(N, N)",
            "abs(N)",
            "(N if C else N)",
            "step(N)",
            "grow(N)",
            "bump()",
            "xs[I]",
            "ys[I]",
            "xs[-1]",
        ),
        *("len(L)", "len(T)", "sum(L)", "d.get(I, N)", "sum(V + N for V in range(I))", "len(d)"),
    ],
    "I": ["N % 2"],
    "C": ["N < N", "N == N", "N <= N < N", "(C and C)", "(C or C)", "not C", "N in L", "T < T", "I in d"],
    "T": ["s", "s", '"z"', "(T + T)[:4]", "T[::-1]", "str(N)", "(T if C else T)", '"".join(s for s in T)'],
    "L": ["xs", "ys", "[N, N]", "(L + L)[:5]", "sorted(L)", "L[::-1]", "[V + N for V in list(L)]"],
    "S": [
        *("V = N % 50", "V += N % 5", "V, V = N % 50, N % 50", "V = V = N % 50", "xs[I] = N % 50"),
        *("ys[I] += N % 5", "xs[I], ys[I] = N % 50, N % 50", "V, xs[I] = N % 50, N % 50", "d[I] = N % 50"),
        *(
            "s = T",
            "s += T[:1]",
            "ys = list(L)",
            "xs = list(L)",
            "ys.append(N % 9)",
            "print(N, N)",
            "print(L, N, T)",
        ),
        *("if C:B", "if C:B\nelse:B", "for V in range(I + 1):B", "for V in list(L)[:3]:B"),
    ],
}
LEAVES = {
    "N": ["V", "V", "1", "2"],
    "C": ["N < N"],
    "T": ["s", '"z"'],
    "L": ["xs", "ys"],
    "S": FORMS["S"][:-4],
}


def expanded(kind, depth, chance):
    if kind == "B":
        lines = "\n".join(expanded("S", depth, chance) for _ in range(chance.randint(1, 2)))
        return "".join(f"\n    {line}" for line in lines.split("\n"))
    form = chance.choice(FORMS[kind] if depth > 0 else LEAVES.get(kind, FORMS[kind]))
    return "".join(expanded(e, depth - (e != "I"), chance) if e.isupper() else e for e in form)


def script(seed):
    chance = random.Random(seed)
    steps = "\n".join(expanded("S", 3, chance) for _ in range(5))
    return f"{START}\n{PRELUDE}\n{steps}\nprint(a, b, c, s, xs, ys, d)\n"


SEEDS = range(12)


@pytest.mark.parametrize("target", ["java", "cpp"])
def test_a_random_script_prints_what_its_source_does(run_all, target):
    sources = [script(seed) for seed in SEEDS]
    made = [
        transglot.translate(e, "python", target, engine="rules", check=False, exact=True) for e in sources
    ]
    expected = run_all("python", sources)
    assert all(each.endswith("}\n") for each in expected)
    assert run_all(target, [each.code for each in made]) == expected
