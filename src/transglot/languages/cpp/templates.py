"""The parameters of C++'s templates, and arguments that suit one which the program never uses."""

import re
from typing import NamedTuple

from tree_sitter import Node

from transglot.syntax.trees import ancestors, text_of, walk

_TYPES = ("type_parameter_declaration", "optional_type_parameter_declaration")
_VALUES = ("parameter_declaration", "optional_parameter_declaration")
_ITERATOR = "std::vector<int>::iterator"
_BY_USE = (
    (r"is_floating_point(_v)?\s*<\s*TYPE", "double"),
    (r"iterator_traits\s*<\s*TYPE|([(=,;{]|return|<<)\s*\*\s*(\+\+|--)?\s*VALUE", _ITERATOR),
    (r"TYPE\s*::\s*value_type\s*::|NAME\s*\.\s*\w+_back\s*\([^;]*\bsubstr\b", "std::vector<std::string>"),
    (r"TYPE\s*::\s*(key|mapped)_type", "std::map<int, int>"),
    (r"NAME\s*(\.|->)\s*(c_str|substr|length|append|find_\w+_of)\b", "std::string"),
    (r"TYPE\s*::\s*(value_type|size_type|\w*iterator)|:\s*NAME\s*\)|VALUE\s*\[", "std::vector<int>"),
    (r"NAME\s*(\.|->)\s*(c?begin|size|empty|push_back|emplace_back)\s*\(", "std::vector<int>"),
)
_BY_NAME = (
    (r"(?i:iter)|^It|It\d*$", _ITERATOR),
    (r"(?i)^char", "char"),
    (r"(?i)real|float|scalar", "double"),
)
_WHOLE = re.compile(r"%|\^|[\w)]\s*(<<|>>)=?\s*\d|[&|]=?\s*0x|[&|]=")
_REAL = re.compile(r"\d\.\d|\b(sqrt|pow|fabs|sin|cos|exp|log|floor)\s*\(|[\w)]\s*/=?\s*[A-Za-z(]")
_NO_CODE = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.S)


class TemplateParameter(NamedTuple):
    name: str
    type: Node | None
    """Of one that stands for a value."""
    default: Node | None


def header_parameters(template: Node) -> list[TemplateParameter] | None:
    """None if there is a pack or a template among them."""
    found = []
    header = template.child_by_field_name("parameters")
    for at, each in enumerate(header.named_children if header else ()):
        default = each.child_by_field_name("default_type") or each.child_by_field_name("default_value")
        if each.type in _TYPES:
            name = next((one for one in each.named_children if one != default), None)
            found.append(TemplateParameter(text_of(name) or f"unnamed{at}", None, default))
        elif each.type in _VALUES:
            name = each.child_by_field_name("declarator")
            found.append(
                TemplateParameter(text_of(name) or f"unnamed{at}", each.child_by_field_name("type"), default)
            )
        elif not each.is_extra:
            return None
    return found


def own_parameters(declaration: Node) -> list[TemplateParameter]:
    """Those of the header right before it."""
    header = declaration.parent
    return (header and header.type == "template_declaration" and header_parameters(header)) or []


def without_comments(code: str) -> str:
    """Nor text."""
    return _NO_CODE.sub("", code)


def sample_arguments(declaration: Node) -> dict[str, str]:
    """The spelling of an argument for each parameter of a class or function.

    It is what a typedef in its file gives it, or what suits the classes that it takes, or its own code."""
    found = _stated(declaration)
    code = without_comments(text_of(declaration))
    for name, type_, default in own_parameters(declaration):
        if default:
            found.setdefault(name, re.sub(r"\w+", lambda word: found.get(word[0], word[0]), text_of(default)))
        elif name not in found:
            found[name] = (
                _sample_type(name, code) if type_ is None else "true" if text_of(type_) == "bool" else "3"
            )
    return {each.name: found[each.name] for each in own_parameters(declaration)}


def _stated(declaration: Node) -> dict[str, str]:
    names = [each.name for each in own_parameters(declaration)]
    *_, root = declaration, *ancestors(declaration)
    if declaration.type != "function_definition":
        own = text_of(declaration.child_by_field_name("name"))
        for node in walk(root, lambda each: each.type != "template_declaration"):
            if node.type == "template_type" and text_of(node.child_by_field_name("name")) == own:
                return dict(zip(names, _arguments(node), strict=False))
        return {}
    for used in (
        each
        for each in walk(declaration.child_by_field_name("declarator") or root)
        if each.type == "template_type"
    ):
        for node in walk(
            root, lambda each: each.type not in ("field_declaration_list", "compound_statement")
        ):
            is_class = node.type in ("class_specifier", "struct_specifier") and node.child_by_field_name(
                "body"
            )
            if is_class and text_of(node.child_by_field_name("name")) == text_of(
                used.child_by_field_name("name")
            ):
                pairs = zip(_arguments(used), sample_arguments(node).values(), strict=False)
                return {name: spelling for name, spelling in pairs if name in names}
    return {}


def _arguments(use: Node) -> list[str]:
    listed = use.child_by_field_name("arguments")
    return [text_of(each) for each in listed.named_children] if listed else []


def is_iterator(name: str, declaration: Node) -> bool:
    return _sample_type(name, without_comments(text_of(declaration))) == _ITERATOR


def _sample_type(name: str, code: str) -> str:
    declared = re.findall(rf"\b{name}\b\s*(?:const\b)?\s*([&*]*)\s*(\w+)\s*[,;)=]", code)
    words = {
        "TYPE": [name],
        "NAME": [each for _, each in declared],
        "VALUE": [each for mark, each in declared if "*" not in mark],
    }

    def uses(pattern: str) -> bool:
        filled = re.sub("|".join(words), lambda key: rf"\b(?:{'|'.join(words[key[0]]) or '(?!)'})\b", pattern)
        return re.search(filled, code) is not None

    by_use = (spelling for pattern, spelling in _BY_USE if uses(pattern))
    by_name = (spelling for pattern, spelling in _BY_NAME if re.search(pattern, name))
    is_real = _REAL.search(code) and not _WHOLE.search(code) and uses(r"NAME\s*[-+*/]|[-+*/(]\s*NAME\s*[;),]")
    return next(by_name, None) or next(by_use, "double" if is_real else "int")
