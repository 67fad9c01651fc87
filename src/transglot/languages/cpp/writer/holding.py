"""Bringing a module down to C++, and the types in which that holds each value."""

from collections.abc import Set

from transglot.ir import nodes as n
from transglot.ir import types as t
from transglot.ir.classes import relatives
from transglot.ir.lattice import required
from transglot.ir.refusal import Refusal
from transglot.ir.types import Kind, Order, Type
from transglot.languages.cpp.layout import LAYOUT
from transglot.languages.cpp.library import EXCEPTIONS, HELPERS, TABLE
from transglot.languages.cpp.names import C_LIBRARY, MACROS, RESERVED
from transglot.languages.cpp.writer import lowering
from transglot.languages.writing.braces import BraceWriter
from transglot.passes import for_each_function
from transglot.passes.boxing import box_values
from transglot.passes.closures import close_over_copies, share_changed_captures
from transglot.passes.dispatch import refuse_early_dispatch
from transglot.passes.effects import Effects
from transglot.passes.enumerations import spell_out_enumerations
from transglot.passes.guards import guard_operands
from transglot.passes.instances import instantiate_overridable
from transglot.passes.jumps import use_flags_for_far_jumps
from transglot.passes.keeping import KeptContainers
from transglot.passes.lending import outlasting_parameters
from transglot.passes.library import Fitter
from transglot.passes.naming import Namer
from transglot.passes.objects import class_of
from transglot.passes.order import forget_unseen_order
from transglot.passes.ownership import choose_ownership
from transglot.passes.protocols import complete_tuple_orders, make_keys_hashable
from transglot.passes.representation import DEQUE, HEAP, choose_holdings
from transglot.passes.rows import change_rows_in_place
from transglot.passes.sharing import Sharing, name_changed_temporaries, refer_to_stored, use_field_once_stored
from transglot.passes.unpacking import assign_one_by_one

_SIMPLE: dict[Type, str] = {
    t.VOID: "void", t.BOOL: "bool", t.CHAR: "char", t.F32: "float", t.F64: "double", t.STR: "std::string",
    t.Int(8): "std::int8_t", t.Int(16): "short", t.I32: "int", t.I64: "long long",
    t.Int(8, False): "std::uint8_t", t.Int(16, False): "unsigned short", t.U32: "unsigned",
    t.U64: "unsigned long long",
}  # fmt: skip
_LISTS = {Kind.MAX_HEAP: "priority_queue", Kind.DEQUE: "deque"}
_LONGEST_TYPE = 36


class CppHolding(BraceWriter):
    layout, table, helpers, exceptions = LAYOUT, TABLE, HELPERS, EXCEPTIONS
    namer = Namer(
        RESERVED | MACROS | {"TextReader", "TextWriter", "FileError", "BigInt", "argc", "argv"}, "_".join
    )
    reserved_at_top = C_LIBRARY | {"main"}
    pointers: Set[n.Variable] = frozenset()
    """The locals that point at a container."""
    lent_to_lambdas: Set[Type] = frozenset()
    """The containers that function values take by reference."""
    unpacks_in_loops, evaluates_in_order = True, False

    def lower(self) -> None:
        module = self.module
        self.boxed = box_values(module)
        lowering.refuse_untyped_fields(module)
        lowering.free_enum_members(module)
        refuse_early_dispatch(module)
        instantiate_overridable(module)
        make_keys_hashable(module, sorted_too=False)
        complete_tuple_orders(module)
        spell_out_enumerations(module, lowering.is_cast)
        lowering.compare_through_bases(module)
        lowering.widen_equality(module)
        lowering.widen_results(module)
        lowering.name_classes(module)
        share_changed_captures(module)
        self.ownership = choose_ownership(module, self.boxed)
        forget_unseen_order(module)
        self.hashes_plain_keys = lowering.may_hash_plain_keys(module)
        lowering.test_compared_objects(module)
        if any(each.bases for each in module.classes):
            for_each_function(module, lowering.compare_as_one_class)
        has_pointers = not all(each.is_value for each in self.ownership)
        for_each_function(
            module,
            lowering.drop_identity_shortcuts,
            lambda f: lowering.drop_null_tests(f, has_pointers),
            lowering.list_heaps,
        )
        self.lower_structure(lowering.wrap_signed, change_rows_in_place)
        self.flatten()
        choose_holdings(module, TABLE, [HEAP, DEQUE])
        effects = Effects(module)
        for_each_function(
            module,
            lambda f: name_changed_temporaries(f, effects),
            guard_operands,
            Fitter(TABLE, lowering.meaning),
            lambda f: assign_one_by_one(f, effects, self.is_swap),  # A swap may have grown past its row.
        )
        self.flatten()
        for_each_function(module, lowering.spell_out_cleanups, use_flags_for_far_jumps)
        self.lower_statements()
        for_each_function(
            module, lambda f: refer_to_stored(f, effects), lambda f: use_field_once_stored(f, effects)
        )
        effects = Effects(module)
        passing: dict[n.Variable, n.Passing] = {}
        for_each_function(module, KeptContainers(module, effects))
        outlasting = outlasting_parameters(module, effects)
        self.lent_to_lambdas = effects.changed_by_lambdas()

        def share(function: n.Function) -> None:
            sharing = Sharing(function, effects, outlasting)
            passing.update(sharing.passing)
            self.pointers |= sharing.pointers

        for_each_function(module, share)
        for function in module.functions:  # A stub has the signature of the method that it overrides.
            model = next((each for each in relatives(function) if not each.refusal), function)
            passing |= {
                p: passing[m]
                for p, m in zip(function.parameters, model.parameters, strict=False)
                if m in passing
            }
        self.changing = {f for f in module.functions if f.is_method and 0 in effects.changed_arguments(f)}
        for variable, _ in effects.of(s for function in module.accepted() for s in function.body).mutated:
            variable.is_constant = False  # Only its name was.
        for variable, how in passing.items():
            variable.passing = how
        for_each_function(module, lambda function: close_over_copies(function, effects))

    def can_switch_on(self, type_: Type) -> bool:
        return isinstance(type_, t.Int | t.Char | t.EnumOf) and type_ != t.BIG

    def type_name(self, type_: Type) -> str:
        if name := _SIMPLE.get(type_):
            return name
        inner = ", ".join(map(self.type_name, t.inner_types(type_)))
        match type_:
            case t.ListOf(kind=Kind.MIN_HEAP):
                return f"std::priority_queue<{inner}, std::vector<{inner}>, std::greater<>>"
            case t.ListOf(kind=kind):
                return f"std::{_LISTS.get(kind, 'vector')}<{inner}>"
            case t.SetOf(key, order) | t.MapOf(key, _, order):
                name = "set" if isinstance(type_, t.SetOf) else "map"
                has_objects = order is not Order.SORTED and any(
                    class_of(each) or each == t.ANY for each in t.nested_types(key)
                )
                inner += f", {self.name('Hash')}" if has_objects else ""
                if order is Order.INSERTION:
                    return f"{self.name(f'Insertion{name.title()}')}<{inner}>"
                is_plain = self.hashes_plain_keys and isinstance(key, t.Scalar | t.Str) and key != t.BIG
                is_hashed = has_objects or (is_plain and order is Order.UNSPECIFIED)
                return f"std::{'unordered_' * is_hashed}{name}<{inner}>"
            case t.TupleOf(items):
                return f"std::{'pair' if len(items) == 2 else 'tuple'}<{inner}>"
            case t.OptionalOf(t.ObjectOf()):
                return inner
            case t.OptionalOf() | t.UnionOf():
                return f"std::{'optional' if isinstance(type_, t.OptionalOf) else 'variant'}<{inner}>"
            case t.ANY:
                return self.name("Object")
            case t.BIG:
                return self.name("BigInt")
            case t.READER | t.WRITER:
                return self.name("TextReader" if type_ == t.READER else "TextWriter")
            case t.TypeParameter(name):
                return name
            case t.FunctionOf(parameters, result):
                taken = (self.type_name(each) + "&" * (each in self.lent_to_lambdas) for each in parameters)
                return f"std::function<{self.type_name(result)}({', '.join(taken)})>"
        raise Refusal(f"the type {type_}")

    def typed(self, variable: n.Variable, is_deduced: bool = False) -> str:
        if variable in self.pointers:
            return f"{self.type_name(required(variable.type))}* {variable.name}"
        if variable.type == t.ERROR and variable in self.current.parameters:
            return f"const std::exception& {variable.name}"
        name = self.type_name(variable.type)
        name = "auto" if is_deduced and len(name) > _LONGEST_TYPE and not variable.home else name
        if variable.passing is not n.Passing.VALUE:
            return f"{'const ' * (variable.passing is n.Passing.VIEW)}{name}& {variable.name}"
        is_constant = variable.is_constant and not isinstance(variable.type, t.ObjectOf)
        return f"{'const ' * is_constant}{name} {variable.name}"
