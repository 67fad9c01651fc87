"""Which file of one folder `transglot check` holds against which of the other."""

import pytest

from transglot.api.checking import Comparison


@pytest.mark.parametrize(
    ("sources", "translations", "partners"),
    [
        ("a/util.py", "pkg/Util.java", ["pkg/Util.java"]),
        ("a/util.py b/util.py", "pkg/Util.java", [None, None]),
        ("a/util.py", "x/Util.java y/Util.java", [None]),
        ("a/util.py b/util.py", "a/Util.java pkg/Util.java", ["a/Util.java", "pkg/Util.java"]),
        ("src/a.cpp src/a.h", "a.py", ["a.py", "a.py"]),
        ("include/a.h src/a.cpp", "a.py", ["a.py", "a.py"]),
        ("a.py", "a.h a.cpp", ["a.cpp"]),
        ("a.py", "include/a.h src/a.cpp", ["src/a.cpp"]),
    ],
)
def test_a_moved_file_is_paired_only_if_no_other_could_be_meant(files, sources, translations, partners):
    names = [
        f"{side}/{name}" for side, own in (("old", sources), ("new", translations)) for name in own.split()
    ]
    root = files(dict.fromkeys(names, ""))
    found = Comparison(root / "old", root / "new").pairs.values()
    assert [each and each.relative_to(root / "new").as_posix() for each in found] == partners


def test_a_translation_inside_the_source_folder_is_no_source(files):
    root = files({"a.py": "", "out/a.cpp": ""})
    assert Comparison(root, root / "out").pairs == {root / "a.py": root / "out/a.cpp"}
