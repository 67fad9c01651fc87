"""The HTML report, in a real browser."""

import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

MARKUP = "</pre></details><script>document.title = 1</script><img src=x>"
SOURCE = f"""
def same(n: int) -> int:
    return n + 1  # {MARKUP}

def half(n: int) -> int:
    return n // 2

def missing(n: int) -> int:
    return n
"""
PORT = """class Port {
static long same(long n) { return n + 1; }
static long half(long n) { return n / 2; }
}"""


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    assert program, "install Chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


def opened(browser, path):
    page, asked = browser.new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(path.as_uri())
    assert asked == [path.as_uri()]
    return page


def shown(page):
    return page.locator("summary code:visible").all_inner_texts()


def test_the_page_of_a_check(browser, files, tmp_path, transglot_cli):
    folder = files({"<b>.py": SOURCE, "Port.java": PORT})
    done = transglot_cli("check", folder / "<b>.py", folder / "Port.java", "--report", tmp_path / "r.html")
    assert done.returncode == 1, done.stderr
    page = opened(browser, tmp_path / "r.html")
    assert page.locator("script, img, h2 b").count() == 0
    expect(page.locator("details.verified pre").first).to_contain_text(MARKUP)

    left, right = page.locator("details.mismatch pre").all()
    assert left.text_content() == "def half(n: int) -> int:\n    return n // 2\n"
    assert right.text_content() == "static long half(long n) { return n / 2; }\n"
    assert left.bounding_box()["y"] == right.bounding_box()["y"]
    expect(left.get_by_text("def")).not_to_have_css("color", left.evaluate("e => getComputedStyle(e).color"))
    expect(page.locator(".counterexample")).to_contain_text("n = -1")

    assert shown(page) == ["same", "half", "missing"]
    page.get_by_label("Need a person").check()
    assert shown(page) == ["half", "missing"]
    page.get_by_label("mismatch").check()
    assert shown(page) == ["half"]


def test_the_page_of_a_translation(browser, files, tmp_path, transglot_cli):
    box = "class Box:\n    def __init__(self, n: int):\n        self.n = n\n"
    folder = files({"a.py": box + "def f(n: int):\n    return eval('n')\n", "b.py": b"\xff"})
    command = ["translate", folder, "--to", "java", "-o", tmp_path / "out", "--force", "--no-cache"]
    for name in ("r.html", "r.json"):
        transglot_cli(*command, "--engine", "rules", "--no-check", "--report", tmp_path / name)
    page = opened(browser, tmp_path / "r.html")
    expect(page.locator("details.unchecked pre").last).to_contain_text("Box(long n)")
    expect(page.locator(".marked")).to_contain_text("eval")
    page.get_by_label("Need a person").check()
    expect(page.get_by_text("not UTF-8")).to_be_visible()
    assert json.loads((tmp_path / "r.json").read_text())["files"][0].keys() == {
        "source",
        "output",
        "functions",
    }
