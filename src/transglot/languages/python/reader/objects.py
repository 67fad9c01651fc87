"""What Python's expressions do with objects."""

import ast
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.build import as_statements
from transglot.ir.classes import all_fields, new_field, superclass
from transglot.ir.constants import FALSE, TRUE, text
from transglot.ir.lattice import join, required
from transglot.ir.places import after, is_cheap, pinned, variable_of
from transglot.ir.refusal import Mismatch, Refusal, Untypable
from transglot.languages.python.reader.calls import PythonCalls
from transglot.languages.python.reader.records import keys_of
from transglot.languages.python.reader.sugar import Record, Sugar
from transglot.languages.python.reader.trees import last_name, position
from transglot.languages.python.reader.webs import Webs
from transglot.languages.python.reader.wishes import name_for_numbers
from transglot.languages.python.walking import descendants
from transglot.languages.reading.objects import downcast, text_method

DUNDERS = {
    "+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod", "**": "pow", "&": "and",
    "|": "or", "^": "xor", "@": "matmul", "<<": "lshift", ">>": "rshift", "<": "lt", "<=": "le",
    ">": "gt", ">=": "ge",
}  # fmt: skip
_ARITHMETIC = ("add", "sub", "mul", "truediv")
_BY_SPECIAL_METHOD = {"len": 1, "abs": 1, "int": 1, "float": 1, "round": 2}
"""Built-in functions, with their numbers of arguments."""
Named = n.Function | n.Variable | Refusal


def _tests_types(method: ast.FunctionDef) -> bool:
    is_operator = method.name.strip("_").removeprefix("i") in _ARITHMETIC
    return is_operator and "isinstance" in map(last_name, descendants(method))


class PythonObjects(PythonCalls):
    sugar: Sugar
    keyed: Collection[str]
    """The names of the classes that stand for dictionaries."""
    is_in_message = False
    """That of an exception, which may name a type or an object loosely."""

    def __init__(self, code: str, module: ast.Module, webs: Webs) -> None:
        super().__init__(code, module, webs)
        self.hidden: set[n.Variable] = set()
        """The class attributes that a subclass has anew."""
        self.abstract_bases = defaultdict[n.Class, set[str]](set)
        self.members = defaultdict[n.Class, dict[str, Named]](dict)
        """A property's setter has its name and `=`."""
        self.records: dict[n.Class, Record] = {}
        self.class_in_scope: n.Class | None = None
        """Set in a class's own statements and in its methods' defaults, where its members need no prefix."""
        self.blurred_records: set[tuple[str, ...]] = set()
        """The keys of dictionaries that hold integers among floats, which objects would keep apart."""
        self.counted: set[n.Class] = set()
        """The enumerations that print as their values."""
        self.asked = defaultdict[n.Variable, set[str]](set)
        """The members that are asked of a variable or field whose type is not known."""

    # Members

    def class_named(self, node: ast.expr) -> n.Class | None:
        variable = self.webs.variables.get(node.value if isinstance(node, ast.Subscript) else node)
        home = self.classes.get(variable) if variable else None
        if home and home.refusal:
            raise Refusal(f"`{home.name}`, which could not be translated")
        return home

    def class_of_kind(self, node: ast.expr) -> n.Class | None:
        """Also for `type(value)`, where that can be only one."""
        match node:
            case ast.Attribute(ast.Name() as whole, "__class__") | ast.Call(
                ast.Name("type"), [ast.Name() as whole]
            ):
                home = self.home_of(self.operand(self.expression(whole)))
                return home if all(home not in each.lineage()[1:] for each in self.module.classes) else None
        return self.class_named(node)

    @staticmethod
    def home_of(value: n.Expr) -> n.Class | None:
        return held.of if isinstance(held := required(value.type), t.ObjectOf | t.EnumOf) else None

    def named(self, home: n.Class | None, name: str) -> n.Function | n.Variable | None:
        found = next(
            (
                self.members[each][name]
                for each in (home.lineage() if home else ())
                if name in self.members[each]
            ),
            None,
        )
        if isinstance(found, Refusal):
            raise Refusal(f"`{name}`, which could not be translated")
        self.consulted.add(found or name)
        return found

    def _with_member(self, whole: n.Expr, name: str) -> tuple[n.Expr, n.Function | n.Variable | None]:
        """An object whose class lacks the member is taken for one of the only subclass that has it."""
        home, whole = self.home_of(whole), self.present(whole)
        if (found := self.named(home, name)) or not home:
            return whole, found
        heirs = [e for e in self.module.classes if home in e.lineage() and name in self.members[e]]
        if len(firsts := [e for e in heirs if not any(other in heirs for other in e.lineage()[1:])]) != 1:
            self.wish_for_kinship([home, *firsts] if firsts else [])
            return whole, None
        return downcast(whole, t.ObjectOf(firsts[0])), self.named(firsts[0], name)

    def special(self, whole: n.Expr, name: str, *others: n.Expr) -> n.Expr | None:
        found = self.named(self.home_of(whole), f"__{name}__")
        if isinstance(found, n.Function) and len(others) == len(found.stated) == 1:
            found = self._for_operand(found, others[0])
        return (
            self.invoke_with(found, [self.present(whole), *others]) if isinstance(found, n.Function) else None
        )

    def _for_operand(self, method: n.Function, operand: n.Expr) -> n.Function:
        """An operator that takes both objects and numbers has a copy for the numbers."""
        node = self.definitions[method]
        if isinstance(operand.type, t.Scalar) and _tests_types(node):
            if isinstance(made := self.named(method.home, name_for_numbers(node)), n.Function):
                return made
            if self.home_of(method.stated[0]) and not (method.overrides or method.overriders):
                self.wishes = self.wishes._replace(for_numbers=self.wishes.for_numbers | {position(node)})
        elif self.home_of(operand) and isinstance(method.stated[0].type, t.Scalar) and _tests_types(node):
            self.wishes = self.wishes._replace(for_numbers=self.wishes.for_numbers | {position(node)})
        return method

    def read_Name(self, node: ast.Name | ast.Attribute) -> n.Expr:
        if isinstance(node, ast.Name) and node not in self.webs.variables:
            if node.id == "NotImplemented" and self.function.special == "eq":
                return FALSE
            own = self.named(self.class_in_scope, node.id)
            if isinstance(own, n.Variable) and not own.is_field:
                return own
        return super().read_Name(node)

    def read_Attribute(self, node: ast.Attribute) -> n.Expr:
        if not self.classes or node in self.webs.variables or self.path(node):
            return super().read_Attribute(node)
        if node.attr == "__name__" and (home := self.class_named(node.value)):
            return text(home.name)
        if node.attr != "__name__" and (home := self.class_of_kind(node.value)):
            if isinstance(found := self.named(home, node.attr), n.Variable) and not found.is_field:
                return self._static(found, node)
            if isinstance(found, n.Function) and not found.is_property:
                return self.as_value(node, found, len(found.parameters))
            raise Refusal(f"`{home.name}.{node.attr}` as a value")
        if node.attr == "__name__":
            return super().read_Attribute(node)
        whole = self._super(node.value) or self._owner(node.value, node.attr)
        if (home := self.home_of(whole)) is None:
            return self.reusing(node.value, whole, lambda: PythonCalls.read_Attribute(self, node))
        whole, found = self._with_member(whole, node.attr)
        match found:
            case n.Variable():
                return n.Member(whole, found) if found.is_field else self._static(found, node)
            case n.Function(is_property=True):
                return self.invoke_with(found, [whole])
            case n.Function() if isinstance(node.value, ast.Name):
                return self.as_value(node, found, len(found.stated))
            case None if home.constants and node.attr in ("name", "value"):
                type_ = next(iter(home.constants.values())).type if node.attr == "value" else t.STR
                return self.call(f"enum.{node.attr}", whole, result=type_)
            case None if isinstance(node.ctx, ast.Store) and home.constants is None:
                self.members[home][node.attr] = new_field(home, node.attr, t.UNKNOWN)
                self.consulted.add(home.fields[-1])
                return n.Member(whole, home.fields[-1])
        raise Untypable(f"the attribute `{node.attr}` of {whole.type}")

    def _static(self, variable: n.Variable, node: ast.Attribute) -> n.Expr:
        is_exact = self.class_named(node.value) and node.value not in self.sugar.receivers
        if variable in self.hidden and not is_exact:
            raise Refusal(f"`{variable.name}`, a class attribute that a subclass hides")
        return variable

    @abstractmethod
    def as_value(self, node: ast.expr, function: n.Function, count: int) -> n.Expr:
        """The name of a function that takes up to so many arguments."""

    @abstractmethod
    def applying(self, function: n.Expr, node: ast.Call, is_statement: bool) -> n.Expr:
        """The call of a function that is a value."""

    def _owner(self, node: ast.expr, member: str) -> n.Expr:
        whole = self.expression(node)
        if isinstance(required(whole.type), t.Unknown) and (variable := variable_of(whole)):
            self.asked[variable].add(member)
        return self.operand(whole)

    def set_attribute(self, target: ast.Attribute, value: n.Expr) -> n.Body | None:
        """None unless it is a property."""
        if target in self.webs.variables or self.path(target) or self.class_named(target.value):
            return None
        whole = self.operand(self.expression(target.value))
        setter = self.named(self.home_of(whole), f"{target.attr}=")
        return (
            as_statements(self.invoke_with(setter, [self.present(whole), value]))
            if isinstance(setter, n.Function)
            else None
        )

    # Calls

    def _super(self, node: ast.expr) -> n.Expr | None:
        this, home = self.function.this, self.function.home
        if not (isinstance(node, ast.Call) and self.path(node.func) == "super" and this and home):
            return None
        return n.Call("super", (this,), superclass(home) or next(iter(home.bases), home.type))

    def read_Call(self, node: ast.Call, is_statement: bool = False) -> n.Expr:
        callee = node.func
        if not self.classes:
            return super().read_Call(node, is_statement)
        if home := self.class_of_kind(callee):
            if self._is_abstract(home):
                refusal = n.Throw(n.Failure.VALUE, text(f"Can't instantiate abstract class {home.name}"))
                return n.Block([refusal], n.Literal(None, home.type))
            return self._made(home, node)
        if self.path(callee) == "dataclasses.replace" and len(node.args) == 1:
            return self._changed_copy(self.value(node.args[0]), node)
        if self.path(callee) == "dataclasses.astuple" and len(node.args) == 1:
            made = self._fields_of(self.value(node.args[0]))
            if any(isinstance(each, t.ObjectOf | t.Container) for each in t.nested_types(made.type)):
                raise Refusal("`astuple` of fields that it would copy")
            return made
        first = callee.value if isinstance(callee, ast.Attribute) else callee
        if _BY_SPECIAL_METHOD.get(path := self.path(callee) or "") == len(node.args):
            first = node.args[0]
        elif path or self.webs.variables.get(callee) in self.functions:
            return super().read_Call(node, is_statement)
        if isinstance(callee, ast.Attribute) and (home := self.class_of_kind(first)):
            return self._through_class(home, callee.attr, node)
        whole = self._super(first) or self._owner(first, getattr(callee, "attr", ""))
        if self.home_of(whole) is None:
            return self.reusing(first, whole, lambda: PythonCalls.read_Call(self, node, is_statement))
        name = callee.attr if isinstance(callee, ast.Attribute) else f"__{path or 'call'}__"
        if name == "__init__":
            return self._construction(node, required(whole.type))
        if name == "get" and node.args and (entry := self.entry(whole, node.args[0])):
            return entry
        if name == "_replace" and self.home_of(whole) in self.records and not node.args:
            return self._changed_copy(self.present(whole), node)
        whole, found = self._with_member(whole, name)
        if isinstance(found, n.Variable) or (found and found.is_property):
            return self.applying(
                self.reusing(first, whole, lambda: self.expression(callee)), node, is_statement
            )
        if not isinstance(found, n.Function):
            raise Untypable(f"the method `{name}` of {whole.type}")
        if path:
            return self.invoke_with(found, [whole, *map(self.value, node.args[1:])])
        return self.invoke(found, node, whole)

    def _changed_copy(self, whole: n.Expr, node: ast.Call) -> n.Expr:
        if (home := self.home_of(whole)) is None or home not in self.records:
            raise Untypable(f"replacing fields of {whole.type}")
        before, given = n.Body(), {each.arg: each.value for each in node.keywords}
        whole, fields, made = pinned(whole, before), self.record_fields(home), self.named(home, "__init__")
        if not given.keys() <= {each.name for each in fields} or not (
            isinstance(made, n.Function) and made.is_implicit
        ):
            raise Refusal("this copy with changed fields")
        values = [self.expression(given[e.name]) if e.name in given else n.Member(whole, e) for e in fields]
        return after(before, self.invoke_with(made, values))

    def _made(self, home: n.Class, node: ast.Call) -> n.Expr:
        if home.constants and len(node.args) == 1 and not self.named(home, "value"):
            value = self.coerce(self.value(node.args[0]), next(iter(home.constants.values())).type)
            return self.call("enum.with_value", value, result=home.type)
        if not isinstance(constructor := self.named(home, "__init__"), n.Function):
            raise Refusal(f"an object of `{home.name}`")
        if home.is_exception and constructor.is_implicit and len(constructor.stated) == 1:
            node = self._with_one_message(node)
        return self.invoke(constructor, node)

    def _with_one_message(self, node: ast.Call) -> ast.Call:
        """Several arguments of an exception show as a tuple."""
        if len(node.args) < 2 or ".args" in self.code:
            return node
        message = ast.Call(ast.Name("str", ast.Load()), [ast.Tuple(node.args, ast.Load())], [])
        return ast.Call(node.func, [self._located(message, node.func)], node.keywords)

    def _is_abstract(self, home: n.Class) -> bool:
        members = {name: each for one in reversed(home.lineage()) for name, each in self.members[one].items()}
        return any(isinstance(each, n.Function) and each.is_abstract for each in members.values())

    def macro_identity(self, whole: n.Expr) -> n.Expr:
        """An object that only equals itself serves wherever its `id` is a key or is compared."""
        kin = [each for each in self.module.classes if self.home_of(whole) in each.lineage()]
        if any(
            e in self.records or any(self.named(e, f"__{name}__") for name in ("eq", "repr", "str"))
            for e in kin
        ):
            raise Refusal("the `id` of an object that has an equality or a text of its own")
        return whole

    def _through_class(self, home: n.Class, name: str, node: ast.Call) -> n.Expr:
        found, rest = self.named(home, name), ast.Call(node.func, node.args[1:], node.keywords)
        if not isinstance(found, n.Function):
            raise Refusal(f"`{home.name}.{name}()`, which is unknown")
        if not found.this or not node.args:
            return self.invoke(found, node)
        if found.is_constructor:
            return self._construction(rest, home.type)
        whole = self.value(node.args[0])
        return self.invoke(
            found, rest, n.Call("super", (whole,), home.type) if whole is self.function.this else whole
        )

    def _construction(self, node: ast.Call, base: t.Type) -> n.Expr:
        this, home = self.function.this, self.function.home
        if not this or not home or not self.function.is_constructor:
            raise Refusal("`__init__` outside a constructor")
        if isinstance(base, t.ObjectOf) and base.of is not home and not base.of.is_interface:
            made = self._made(base.of, node)
            return n.Call("construct", (this, made.args[0] if isinstance(made, n.Call) else made), t.VOID)
        if not home.failure:
            return n.NOTHING
        if len((node := self._with_one_message(node)).args) > 1:
            raise Refusal("an exception with several arguments")
        return self.call(
            "construct.error", this, self.macro_text(self.expression(node.args[0])) if node.args else text("")
        )

    # Operators

    def operator(self, symbol: str, *operands: n.Expr) -> n.Expr:
        left, right = operands[0], operands[-1]
        if not self.classes or not (self.home_of(left) or self.home_of(right)):
            return super().operator(symbol, *operands)
        name = DUNDERS.get(symbol, "")
        if symbol == "in":
            return self.special(right, "contains", left) or super().operator(
                symbol, left, self.listed(right) if self.home_of(right) else right
            )
        if len(operands) == 1:
            made = self.special(left, "neg" if symbol == "-" else "invert")
        else:
            own = self.named(self.home_of(left), f"__{name}__")
            fits = isinstance(own, n.Function) and all(join(each.type, right.type) for each in own.stated)
            reflected = None if fits else self.special(right, f"r{name}", left)
            made = reflected or self.special(left, name, right)
        is_ordered = (home := self.home_of(left)) and (home.special("less") or home.constants)
        if made is None and not (is_ordered and symbol[0] in "<>"):
            raise Untypable(f"`{symbol}` on {' and '.join(str(each.type) for each in operands)}")
        if made is None and home and home.constants:
            operands = tuple(self.call("enum.value", each, result=t.BIG) for each in operands)
        return made or super().operator(symbol, *operands)

    def macro_truth(self, value: n.Expr) -> n.Expr:
        if not isinstance(value.type, t.ObjectOf | t.EnumOf):
            return super().macro_truth(value)
        made = self.special(value, "bool") or self.special(value, "len")
        return self.macro_truth(made) if made else after(as_statements(value), TRUE)

    def as_tuple(self, value: n.Expr) -> n.Expr:
        """A named tuple as a plain one, and anything else as it is."""
        home = self.home_of(value)
        return (
            self._fields_of(value) if home in self.records and home and self.records[home].is_tuple else value
        )

    def _fields_of(self, value: n.Expr) -> n.Expr:
        if (home := self.home_of(value)) is None or home not in self.records:
            raise Untypable(f"the fields of {value.type}")
        whole = pinned(self.present(value), before := n.Body())
        return after(
            before, self.call("tuple.of", *(n.Member(whole, each) for each in self.record_fields(home)))
        )

    def read_Dict(self, node: ast.Dict) -> n.Expr:
        try:
            made = super().read_Dict(node)
        except Mismatch:
            if keys := keys_of(node):
                self.wishes = self.wishes._replace(records=self.wishes.records | {keys})
            raise
        is_table = self.function.role is n.Role.GLOBALS
        if t.inner_types(made.type)[1] == t.F64 and not is_table and (keys := keys_of(node)):
            has_integer = any(isinstance(self.expression(each).type, t.Int) for each in node.values)
            self.blurred_records.update([keys] * has_integer)
        return made

    def entry(self, whole: n.Expr, key: ast.expr) -> n.Expr | None:
        """None unless the whole is an object that stands for a dictionary."""
        if not (home := self.home_of(whole)) or home.name not in self.keyed:
            return None
        found = self.named(home, str(key.value)) if isinstance(key, ast.Constant) else None
        if not isinstance(found, n.Variable):
            raise Refusal("a computed or new key, for a dictionary whose values differ in type")
        return n.Member(self.present(whole), found)

    def read_Subscript(self, node: ast.Subscript) -> n.Expr:
        if isinstance(node.value, ast.Attribute) and (
            node.value.attr,
            getattr(node.slice, "value", None),
        ) == ("args", 0):
            error = self.value(node.value.value)
            if error.type == t.ERROR or getattr(self.home_of(error), "is_exception", False):
                return self.call("error.message", error)
        home = self.class_named(node.value) if self.classes else None
        if home and home.constants:
            return self.call("enum.with_name", self.value(node.slice), result=home.type)
        return super().read_Subscript(node)

    def item_of(self, whole: n.Expr, node: ast.Subscript) -> n.Expr:
        if not isinstance((whole := self.as_tuple(whole)).type, t.ObjectOf):
            return super().item_of(whole, node)
        if made := self.entry(whole, node.slice):
            return made
        if (made := self.special(whole, "getitem", self.expression(node.slice))) is None:
            raise Untypable(f"an item of {whole.type}")
        return made

    def looping(self, target: ast.expr, iterable: ast.expr) -> tuple[n.Expr, n.Expr]:
        if self.classes and (home := self.class_named(iterable)) and home.constants:
            return self.pattern(target, home.type), self.call("enum.all", result=t.ListOf(home.type))
        return super().looping(target, iterable)

    # Text

    def record_fields(self, home: n.Class) -> list[n.Variable]:
        fields = {each.name: each for each in all_fields(home)}
        return [fields[name] for name in self.records[home].fields if name in fields]

    def _fields_text(self, home: n.Class) -> Callable[[n.Expr], n.Expr] | None:
        name, opening, closing = (
            ("'{}': ", "{", "}") if home.name in self.keyed else ("{}=", f"{home.name}(", ")")
        )

        def described(whole: n.Expr) -> n.Expr:
            pairs = (
                (text(", " * bool(at) + name.format(e.name)), self.macro_repr(n.Member(whole, e)))
                for at, e in enumerate(self.record_fields(home))
            )
            return self.call(
                "concat", text(opening), *(part for pair in pairs for part in pair), text(closing)
            )

        return described if home in self.records else None

    def macro_formatted(self, value: n.Expr, specification: n.Expr) -> n.Expr:
        own = self.special(value, "format", specification) if self.home_of(value) else None
        return own or super().macro_formatted(value, specification)

    def shown(self, value: n.Expr, is_quoted: bool) -> n.Expr:
        home = value.type.of if isinstance(value.type, t.ObjectOf | t.EnumOf) else None
        if value.type == t.ERROR or (home and home.is_exception and not self.named(home, "__str__")):
            heirs = (e for e in self.module.classes if e.is_exception and (not home or home in e.lineage()))
            if any(
                "__str__" in self.members[each] and each.name not in self.sugar.with_message for each in heirs
            ):
                raise Refusal("the text of an exception that may have its own `__str__`")
        if home is None:
            return super().shown(value, is_quoted)
        if made := (None if is_quoted else self.special(value, "str")) or self.special(value, "repr"):
            return made
        if home.constants and not is_quoted:
            if home in self.counted:
                return self.macro_text(
                    self.call("enum.value", value, result=next(iter(home.constants.values())).type)
                )
            return self.call("concat", text(f"{home.name}."), self.call("enum.name", value))
        if home.constants:
            own = self.named(home, "value")
            held = self.call("enum.value", value, result=next(iter(home.constants.values())).type)
            held = self.invoke_with(own, [value]) if isinstance(own, n.Function) else held
            parts = (
                text(f"<{home.name}."),
                self.call("enum.name", value),
                text(": "),
                self.macro_repr(held),
                text(">"),
            )
            if is_cheap(value):
                return self.call("concat", *parts)
        if home.is_exception and not is_quoted:
            return self.call("error.message", value)
        before: n.Body = []
        if self.named(home, "__str__") and (describe := self._fields_text(home)):
            made = describe(pinned(value, before))
            return after(before, made)
        if self.is_in_message and not home.is_exception and home not in self.records:
            return self.special(value, "str") or text(f"<{home.name} object>")
        if self.named(home, "__str__") or home.constants:
            raise Refusal(f"the `repr` of an object of `{home.name}`")
        method = text_method(self.module, home, self._fields_text)
        for each in (method, *method.overriders):  # Their fields' types may have changed since.
            if each.is_implicit and each.home and (describe := self._fields_text(each.home)):
                each.body = [n.Return(describe(each.parameters[0]))]
        return n.Invoke(method, (value,))
