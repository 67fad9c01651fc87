"""Java for the checker: classes cut into members, and one method behind `resources/Driver.java`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType

from tree_sitter import Node

from transglot.ir import types
from transglot.languages.brace_harness import (
    BraceHarness,
    Edit,
    Prober,
    apply_edits,
    assigned_names,
    is_constant,
    operator_of,
)
from transglot.languages.harness import (
    NEEDS_OBJECT,
    Driven,
    Part,
    Probing,
    Routine,
    Signature,
    has_state,
    variables_of,
)
from transglot.languages.java.signatures import read_signature, read_type
from transglot.languages.java.syntax import SYNTAX
from transglot.languages.running import BuildOptions, Unit
from transglot.syntax.literals import quote
from transglot.syntax.trees import ancestors, text_of, walk

_RESOURCES = Path(__file__).with_name("resources")
_SUPPORT = ("Driver.java", "Probe.java", "Values.java")
_MAIN_CLASS, _SNIPPET_CLASS = "CheckedCode", "CheckedSnippet"
_HEADER = ("package_declaration", "import_declaration")
_ARITHMETIC = {"+": "add", "-": "subtract", "*": "multiply"}
_SIDE_EFFECTS = {"method_invocation", "update_expression", "assignment_expression"}
_IMMUTABLE = (types.Bool, types.Int, types.Float, types.Char)


class JavaHarness(BraceHarness):
    syntax = SYNTAX
    options = BuildOptions({name: (_RESOURCES / name).read_text(encoding="utf-8") for name in _SUPPORT})
    misuse_errors = frozenset({
        "ArrayIndexOutOfBoundsException", "StringIndexOutOfBoundsException", "IndexOutOfBoundsException",
        "NegativeArraySizeException", "NullPointerException", "ClassCastException",
    })  # fmt: skip
    outside_world = MappingProxyType({
        "is random": re.compile(r"\b(\w*Random|Math \. random|Collections \. shuffle|randomUUID)\b"),
        "reads the clock": re.compile(r"\b(currentTimeMillis|nanoTime|Calendar)\b|\. now \(|new Date \( \)"),
        "reads its input": re.compile(r"\bSystem \. (in|console)\b"),
        "uses files, the network or the system": re.compile(
            r"\b(File(Reader|Writer|InputStream|OutputStream)?|Files|\w*Socket|URL|HttpClient|ProcessBuilder"
            r"|Runtime|getenv)\b"
        ),
    })  # fmt: skip
    hash_order = re.compile(r"\b(Hash(Map|Set|table)|toSet|toMap|groupingBy|(Set|Map) \. of)\b")
    single_precision = re.compile(r"\b(float|Float|[\d.]+[fF])\b")
    hit = "transglot.Probe.hit"
    each_loop = "enhanced_for_statement"

    def __init__(self, code: str, *, add_imports: bool = False) -> None:
        code = _as_file(code, add_imports)
        self.code = code.encode()
        root = SYNTAX.parse(code).root_node
        classes = (node for node in walk(root) if node.type in SYNTAX.owner_types)
        self.owners = frozenset(text_of(node.child_by_field_name("name")) for node in classes)
        self._assigned = assigned_names(root)
        self.parts = [part for node in root.children for part in self._parts_of(node, None)]
        self.routines = [
            Routine(function, self.innermost_part(function.node), _is_main(function.node))
            for function in SYNTAX.functions(code)
        ]

    def signature(self, routine: Routine) -> Signature:
        method = routine.function.node
        if routine.is_main:
            return Signature(result=types.Void())
        owner = method.parent.parent if method.parent else None
        is_callable = _is_static(method) or (owner is not None and _is_plain(owner))
        return replace(read_signature(method), obstacle="" if is_callable else NEEDS_OBJECT)

    def drive(self, routine: Routine, probing: Probing, arity: int | None) -> Driven:
        parts, prober, method = self.needs(routine), self.probes(routine, probing), routine.function.node
        if arity is None:
            return Driven(Unit(self.text(parts), _MAIN_CLASS))
        mark = Edit(method.start_byte, method.start_byte, "@transglot.Driver.Entry ")
        settings = [quote(_class_name(method)), str(has_state(parts)).lower()]
        settings += map(quote, variables_of(parts).values())
        main = (
            f"\nclass {_MAIN_CLASS} {{ public static void main(java.lang.String[] none) "
            f"throws java.lang.Exception "
            f"{{ transglot.Driver.serve({_MAIN_CLASS}.class, {', '.join(settings)}); }} }}\n"
        )
        return Driven(
            Unit(self.text(parts, [mark, *prober.edits]) + main, _MAIN_CLASS), prober.branches, prober.count
        )

    def can_wrap(self, condition: Node) -> bool:
        return not any(
            node.type == "instanceof_expression" and node.child_by_field_name("name")
            for node in walk(condition)
        )

    def probe_more(self, node: Node, prober: Prober, probing: Probing) -> None:
        if node.type == "switch_block_statement_group":
            prober.after([child for child in node.children if child.type == ":"][-1], prober.probe(node))
        elif node.type == "switch_rule":
            body = node.children[-1]
            switch = node.parent.parent if node.parent else None
            yields = body.type == "expression_statement" and switch is not None and not _is_statement(switch)
            prober.surround(body, f"{{ {prober.probe(node)}; {'yield ' * yields}", " }")
        elif probing is Probing.FULL:
            _watch_overflow(node, prober)

    def _parts_of(self, node: Node, parent: Part | None) -> Iterator[Part]:
        start, end, name = node.start_byte, node.end_byte, node.child_by_field_name("name")
        if node.type == "import_declaration" and "*" not in text_of(node):
            yield Part(frozenset(re.findall(r"\w+", text_of(node))[-1:]), frozenset(), start, end)
        elif node.type == "method_declaration" and name:
            yield self.function_part(node, name, parent)
        elif node.type == "field_declaration":
            yield self._field_part(node, parent)
        elif node.type == "static_initializer":
            uses = self.names_used([node])
            yield Part(uses & _field_names(node.parent or node), uses, start, end, parent)
        elif node.type in SYNTAX.owner_types and (body := node.child_by_field_name("body")):
            separable = [member for member in body.named_children if _is_separable(member, node)]
            rest = [*node.children[:-1], *(member for member in body.children if member not in separable)]
            part = Part(frozenset({text_of(name)}), self.names_used(rest), start, end, parent)
            yield part
            for member in separable:
                yield from self._parts_of(member, part)

    def _field_part(self, node: Node, parent: Part | None) -> Part:
        spelling, variables = text_of(node.child_by_field_name("type")), {}
        for declarator in node.children_by_field_name("declarator"):
            name = text_of(declarator.child_by_field_name("name"))
            is_value = spelling == "String" or isinstance(read_type(spelling), _IMMUTABLE)
            is_assigned = name in self._assigned and "final" not in _modifiers(node)
            if is_assigned or not is_value or declarator.child_by_field_name("dimensions"):
                variables[name] = f"{_class_name(node)}#{name}"
        return Part(
            _declared(node), self.names_used([node]), node.start_byte, node.end_byte, parent, variables
        )


def _as_file(code: str, add_imports: bool) -> str:
    """The code as a file that compiles under any name: bare members get a class, and become static."""
    nodes = [node for node in SYNTAX.parse(code).root_node.children if not node.is_extra or node.is_error]
    members = [node for node in nodes if node.type not in _HEADER and node.type != ";"]
    edits = [Edit(node.start_byte, node.end_byte, "") for node in nodes if node.type == "package_declaration"]
    if add_imports or not any(node.type == "import_declaration" for node in nodes):
        edits.append(Edit(0, 0, " ".join(SYNTAX.imports(code)), order=-2))
    if all(node.type in SYNTAX.owner_types for node in members):
        words = (
            word
            for node in members
            if node.children[0].type == "modifiers"
            for word in node.children[0].children
        )
        edits += [
            Edit(word.start_byte, word.end_byte, "") for word in words if word.type in ("public", "static")
        ]
        return apply_edits(code.encode(), edits)
    edits.append(Edit(members[0].start_byte, members[0].start_byte, f" class {_SNIPPET_CLASS} {{ ", order=-1))
    declarations = (node for node in members if node.type.endswith("_declaration") and not _is_static(node))
    edits += [Edit(node.start_byte, node.start_byte, "static ") for node in declarations]
    return apply_edits(code.encode(), edits) + "\n}"


def _watch_overflow(node: Node, prober: Prober) -> None:
    """Java wraps in silence, so `+`, `-` and `*` go through overloads that notice."""
    name = _ARITHMETIC.get(operator_of(node).removesuffix("="))
    left, sign, right = (node.child_by_field_name(field) for field in ("left", "operator", "right"))
    if not (name and left and sign and right) or is_constant(node):
        return
    if node.type == "binary_expression":
        prober.surround(node, f"transglot.Probe.{name}(", ")")
        prober.edits.append(Edit(sign.start_byte, sign.end_byte, ","))
    elif not any(part.type in _SIDE_EFFECTS for part in walk(left)) and "\n" not in text_of(left):
        prober.surround(right, f"transglot.Probe.{name}Operand({text_of(left)}, ", ")")


def _modifiers(node: Node) -> set[str]:
    first = next(iter(node.children), None)
    return {word.type for word in first.children} if first and first.type == "modifiers" else set()


def _is_static(node: Node) -> bool:
    return "static" in _modifiers(node) or node.type == "static_initializer"


def _is_main(method: Node) -> bool:
    declared = text_of(method.child_by_field_name("parameters"))
    return text_of(method.child_by_field_name("name")) == "main" and bool(
        re.search(r"String.*(\[|\.\.\.)", declared)
    )


def _is_statement(switch: Node) -> bool:
    holder = switch.parent
    return (
        holder is not None
        and holder.type not in ("return_statement", "yield_statement")
        and (holder.type.endswith(("block", "_statement", "_statement_group")))
    )


def _is_plain(class_: Node) -> bool:
    """Whether a class only holds methods, so that one new object is as good as another."""
    body = class_.child_by_field_name("body")
    if class_.type != "class_declaration" or body is None or "abstract" in _modifiers(class_):
        return False
    holder = class_.parent
    is_inner = holder is not None and holder.type == "class_body" and not _is_static(class_)
    has_supertypes = any(map(class_.child_by_field_name, ("superclass", "interfaces")))
    state = ("field_declaration", "constructor_declaration", "block")
    return not (
        is_inner or has_supertypes or any(m.type in state and not _is_static(m) for m in body.children)
    )


def _is_separable(member: Node, class_: Node) -> bool:
    is_plain_method = member.type == "method_declaration" and _is_plain(class_)
    return _is_static(member) or member.type in SYNTAX.owner_types or is_plain_method


def _declared(field: Node) -> frozenset[str]:
    return frozenset(
        text_of(d.child_by_field_name("name")) for d in field.children_by_field_name("declarator")
    )


def _field_names(body: Node) -> frozenset[str]:
    return frozenset(
        name for member in body.children if member.type == "field_declaration" for name in _declared(member)
    )


def _class_name(member: Node) -> str:
    owners = [node for node in ancestors(member) if node.type in SYNTAX.owner_types]
    return "$".join(text_of(node.child_by_field_name("name")) for node in reversed(owners))


HARNESS = JavaHarness
