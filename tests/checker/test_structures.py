"""Functions that are pasted without their node class, and functions whose state is in globals."""

import pytest

import transglot
from transglot.checker import PortJob, check_ports
from transglot.languages.layout import layout_of

DEPTH = {
    "python": "def depth(root):\n    if root is None:\n        return 0\n"
    "    return root.val % 2 + max(depth(root.left), depth(root.right))\n",
    "java": "int depth(TreeNode root) {\n"
    "    return root == null ? 0 : root.val % 2 + Math.max(depth(root.left), depth(root.right));\n}\n",
    "cpp": "int depth(TreeNode* root) {\n"
    "    return root ? root->val % 2 + max(depth(root->left), depth(root->right)) : 0;\n}\n",
}
HAS_RING = """
class Node { int data; Node next; Node(int data) { this.data = data; } }
class Main {
    static boolean hasRing(Node head) {
        for (Node slow = head, fast = head; fast != null && fast.next != null;) {
            slow = slow.next;
            fast = fast.next.next;
            if (slow == fast) return true;
        }
        return false;
    }
}
"""
HAS_RING_PORT = """
class Node:
    def __init__(self, data):
        self.data, self.next = data, None
def has_ring(head):
    seen = set()
    while head:
        if id(head) in seen:
            return True
        seen.add(id(head))
        head = head.next
    return False
"""
STACK = """
int items[8], used = 0;
void push(int value) { if (used < 8) items[used++] = value % 100; }
int top() { return used > 2 ? items[used - 1] : -1; }
"""
STACK_PORT = """
import math
items, used = [0] * 8, 0
def push(value):
    global used
    if used < 8:
        items[used] = int(math.fmod(value, 100))
        used += 1
def top():
    return items[used - 1] if used > 2 else -1
"""


@pytest.mark.parametrize(("source", "target"), [("python", "java"), ("java", "cpp"), ("cpp", "python")])
def test_a_node_class_is_assumed_and_said(source, target):
    (function,) = transglot.translate(DEPTH[source], source, target, engine="rules").report.functions()
    assert (function.name, function.status) == ("depth", "verified")
    assert any("was taken to hold `val`, `left`, `right`" in each for each in function.notes)


@pytest.mark.parametrize(
    ("language", "heading"),
    [
        ("python", "from trees import *\n"),
        ("java", "import trees.*;\n"),
        ("cpp", '#include "trees.h"\n'),
        ("cpp", "struct TreeNode { int val; TreeNode *left, *right; };\n"),
    ],
)
def test_nothing_is_assumed_that_the_source_may_have(language, heading):
    code = heading + DEPTH[language]
    assert layout_of(language).completed(code) == (code, [])


def test_faults_that_only_a_ring_or_earlier_calls_show():
    jobs = [
        PortJob("java", HAS_RING, "python", HAS_RING_PORT),
        PortJob("java", HAS_RING, "python", HAS_RING_PORT.replace("return True", "return False")),
        PortJob("cpp", STACK, "python", STACK_PORT),
        PortJob("cpp", STACK, "python", STACK_PORT.replace("items[used - 1]", "items[used - 2]")),
    ]
    found = [rows[-1].verdict.status for rows in check_ports(jobs)]
    assert found == ["verified", "mismatch"] * 2


def test_a_syntax_error_is_reported_beside_a_node_class():
    code = DEPTH["cpp"].removesuffix("}\n")
    translation = transglot.translate(code, "cpp", "java", engine="rules", check=False)
    (function,) = translation.report.functions()
    assert "syntax error" in function.reason and "Assumed" not in translation.code
