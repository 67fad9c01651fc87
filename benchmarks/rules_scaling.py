"""Time and memory of the rules, from 1,000 to 100,000 lines.

    python benchmarks/rules_scaling.py [LINES ...]

Each input is one file of classes and functions that call their predecessors, translated in a fresh process.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

PARTS = {
    "java": """
    static class Tally{0} {{
        private final List<Integer> seen = new ArrayList<>();
        void add(int value) {{ if (value > 0) seen.add(value % 97); }}
        int size() {{ return seen.size(); }}
    }}
    static int count{0}(int[] values) {{
        Tally{0} tally = new Tally{0}();
        for (int i = 0; i < values.length; i++) tally.add(values[i] + i);
        return values.length > 9 ? count{1}(values) : tally.size();
    }}""",
    "cpp": """
struct Tally{0} {{
    std::vector<int> seen;
    void add(int value) {{ if (value > 0) seen.push_back(value % 97); }}
    int size() const {{ return seen.size(); }}
}};
int count{0}(const std::vector<int>& values) {{
    Tally{0} tally;
    for (int i = 0; i < values.size(); i++) tally.add(values[i] + i);
    return values.size() > 9 ? count{1}(values) : tally.size();
}}""",
    "python": """
class Tally{0}:
    def __init__(self):
        self.seen = []
    def add(self, value):
        self.seen.append(value % 97)
def count{0}(values: list[int]) -> int:
    tally = Tally{0}()
    for i, value in enumerate(values):
        tally.add(value + i)
    return count{1}(values) if len(values) > 9 else len(tally.seen)""",
}
TARGETS = {"java": "python", "cpp": "java", "python": "cpp"}


def measure(language: str, lines: int) -> tuple[float, float]:
    """CPU seconds and megabytes."""
    code = "".join(PARTS[language].format(at, at - bool(at % 20)) for at in range(lines // 10))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "Big")
        path.write_text(f"class Big {{{code}\n}}\n" if language == "java" else code)
        options = ["--from", language, "--to", TARGETS[language], "--engine", "rules", "--no-check"]
        command = [sys.executable, "-m", "transglot", "translate", str(path), *options]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{language}, {lines} lines: not all was translated")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or (1_000, 10_000, 100_000)):
        for source, target in TARGETS.items():
            seconds, megabytes = measure(source, size)
            print(f"{source} to {target}, {size:,} lines: {seconds:.1f} s, {megabytes:.0f} MB", flush=True)
