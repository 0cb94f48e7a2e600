"""Writes the user's classes from their present members, so that no class body runs a second time."""

from __future__ import annotations

import abc
import dataclasses
import enum
import functools
import inspect
import sys
import typing
from types import FunctionType, GetSetDescriptorType, MemberDescriptorType
from typing import Any

from .._places import is_library
from .._record import SHARED_MEMBERS, Results, is_field_specifier, is_real_dataclass, is_shared
from .._source.builders import enum_class
from . import definitions, library
from .functions import annotations_of
from .refusal import Uncapturable
from .script import Script

Members = dict[str, Any]

# What Python, `abc`, `typing`, `copyreg` and we keep in a class, and make again with it.
_BOOKKEEPING = frozenset(
    {
        "__module__",
        "__doc__",
        "__qualname__",
        "__dict__",
        "__weakref__",
        "__slots__",
        "__slotnames__",
        "__firstlineno__",
        "__static_attributes__",
        "__annotations__",
        "__annotate__",
        "__annotate_func__",
        "__annotations_cache__",
        "__classdictcell__",
        "_abc_impl",
        "__orig_bases__",
        "__parameters__",
        "__type_params__",
        "_is_protocol",
        "_is_runtime_protocol",
        "__protocol_attrs__",
        "__non_callable_proto_members__",
        "__callable_proto_members_only__",
        "__dataclass_fields__",
        "__dataclass_params__",
        "__px_fields__",
        "__px_factories__",
        "__px_declared__",
        "__px_twin__",
    }
)
_DATACLASS_METHODS = frozenset(
    {
        "__init__",
        "__repr__",
        "__eq__",
        "__lt__",
        "__le__",
        "__gt__",
        "__ge__",
        "__hash__",
        "__setattr__",
        "__delattr__",
        "__replace__",
        "__getstate__",
        "__setstate__",
    }
)
_DATACLASS_OPTIONS = ("init", "repr", "eq", "order", "unsafe_hash", "frozen")
_METHODS = (FunctionType, staticmethod, classmethod, property, functools.cached_property)
_KNOWN_METACLASSES = (type, abc.ABCMeta, enum.EnumMeta, type(typing.Protocol))


def is_users_method(member: object) -> bool:
    function = getattr(member, "__func__", member)
    if not isinstance(function, FunctionType):
        return False
    # `namedtuple` compiles its `__new__` in globals of its own.
    return not (is_library(function.__globals__) or "_tuple_new" in function.__globals__)


def write_class(script: Script, cls: Any) -> str:
    if typing.is_typeddict(cls):
        names = ", ".join(
            f"{name!a}: object" for name in sorted(cls.__required_keys__ | cls.__optional_keys__)
        )
        return script.assign(cls, f"{script.load('typing')}.TypedDict({cls.__name__!a}, {{{names}}})")
    _refuse_unknown_machinery(cls)
    members = {name: value for name, value in vars(cls).items() if not _is_made_again(cls, name, value)}
    if issubclass(cls, enum.Enum):
        expression = _enum(script, cls, members)
    elif tuple in cls.__bases__ and "_field_defaults" in members:
        expression = _named_tuple(script, cls, members)
    else:
        expression = _blank(script, cls)
    # A base's attributes may have led here already.
    if known := script.variable(cls):
        return known
    variable = script.assign(cls, expression)
    script.watch.items(vars(cls).values())

    # Methods come first: `dataclass` looks for them, and instances among the attributes need them.
    methods = {name: members.pop(name) for name in list(members) if isinstance(members[name], _METHODS)}
    _put(script, cls, variable, methods)
    if "__px_fields__" in vars(cls):
        with script.naming(f"a default in `{cls.__name__}`"):
            defaults, factories = _inline(script, cls.__px_fields__), _inline(script, cls.__px_factories__)
        script.emit(f"fields({variable}, {defaults}, {factories})")
    if is_real_dataclass(cls):
        _dataclass(script, cls, variable)
    if any(is_shared(name, vars(cls).get(name)) for name in SHARED_MEMBERS):
        script.emit(f"record({variable})")
    if issubclass(cls, enum.Enum):
        _enum_attributes(script, cls, variable)
    _put(script, cls, variable, members | _reflection(script, cls))
    _relatives(script, cls, variable)
    return variable


def _refuse_unknown_machinery(cls: Any) -> None:
    maker = next(base for base in type(cls).__mro__ if library.is_library_class(base))
    if maker not in _KNOWN_METACLASSES or (issubclass(cls, enum.Enum) and type(cls) is not maker):
        reason = f"is made by the metaclass `{type(cls).__name__}`"
    elif vars(cls).get("_is_runtime_protocol"):
        reason = "is a runtime-checkable Protocol"
    else:
        return
    raise Uncapturable(
        f"needs the class `{cls.__name__}`, which {reason} and cannot be rebuilt",
        "define the class inside the Function, or use a plain class, a dataclass or a `@px.record`",
    )


def _is_made_again(cls: Any, name: str, value: Any) -> bool:
    if name in _BOOKKEEPING or is_field_specifier(value):
        return True
    if isinstance(value, MemberDescriptorType | GetSetDescriptorType) and value.__objclass__ is cls:
        return True
    if is_shared(name, value):
        return True
    if name == "__abstractmethods__":
        return not value
    function = getattr(value, "__func__", value)
    if not isinstance(function, FunctionType):
        return False
    if function.__globals__ is vars(typing):
        # What Protocol adds.
        return True
    if name in _DATACLASS_METHODS and is_real_dataclass(cls):
        function = inspect.unwrap(function)
        return function.__globals__ is vars(dataclasses) or _is_generated(function)
    return False


def _is_generated(function: FunctionType) -> bool:
    code = function.__code__
    if code.co_filename != "<string>":
        return False
    if sys.version_info >= (3, 11):
        return code.co_qualname.startswith("__create_fn__")
    else:
        try:
            definitions.find(code, function.__globals__)
        except Uncapturable:
            return True
        return False


def _inline(script: Script, members: Members) -> str:
    return "{" + ", ".join(f"{name!a}: {script.value(value)}" for name, value in members.items()) + "}"


def _blank(script: Script, cls: Any) -> str:
    bases = vars(cls).get("__orig_bases__", cls.__bases__)
    members: Members = {}
    if cls.__qualname__ != cls.__name__:
        members["__qualname__"] = cls.__qualname__
    if "__slots__" in vars(cls):
        slots = vars(cls)["__slots__"]
        members["__slots__"] = (slots,) if isinstance(slots, str) else tuple(sorted(slots))
    written = script.value(() if bases in ((object,), (Results,)) else bases)
    metaclass = "" if type(cls) is type else f", {script.value(type(cls))}"
    builder = "results_class" if issubclass(cls, Results) else "blank_class"
    return f"{builder}({cls.__name__!a}, {written}, {_inline(script, members)}{metaclass})"


def _named_tuple(script: Script, cls: Any, members: Members) -> str:
    made = ("_fields", "_field_defaults", "_make", "_replace", "_asdict", "__match_args__", *cls._fields)
    for name, value in list(members.items()):
        if (name in made or name.startswith("__")) and not is_users_method(value):
            del members[name]
    defaults = script.value(cls.__new__.__defaults__)
    options = f"rename=True, defaults={defaults}, module='__main__'"
    return f"{script.load('collections')}.namedtuple({cls.__name__!a}, {cls._fields!a}, {options})"


def _enum(script: Script, cls: Any, members: Members) -> str:
    data_type = cls._member_type_
    if cls.__members__ and data_type not in (object, int, float, str, bytes):
        raise Uncapturable(
            f"needs the Enum `{cls.__name__}`, whose members are of type `{data_type.__name__}`",
            "derive it from Enum alone, or with int, float or str",
        )
    # Enum copies some methods into each class, and which ones depends on the Python version.
    untouched = vars(enum_class(cls.__name__, cls.__bases__, []))
    for name, value in list(members.items()):
        internal = name.startswith("_") and name.endswith("_") and name != "_missing_"
        copied = name in untouched and untouched[name] is value
        chosen = name in ("__str__", "__repr__", "__format__", "__hash__") and not copied
        creates = name in ("__new__", "__new_member__", "_new_member_", "__init__", "_generate_next_value_")
        if name in cls.__members__ or creates or (internal and not chosen and not _is_users(value)):
            del members[name]
    rows = tuple(
        (name, member._value_, () if data_type is object else data_type.__getnewargs__(member))
        for name, member in cls.__members__.items()
    )
    return f"enum_class({cls.__name__!a}, {script.value(cls.__bases__)}, [{script.each(rows)}])"


def _is_users(member: object) -> bool:
    return is_users_method(member.fget if isinstance(member, property) else member)


def _enum_attributes(script: Script, cls: Any, variable: str) -> None:
    for name, member in cls.__members__.items():
        script.watch.items(vars(member).values())
        for attribute, value in vars(member).items():
            if not (attribute.startswith("_") and attribute.endswith("_")):
                script.emit(f"vars({variable}[{name!a}])[{attribute!a}] = {script.value(value)}")


def _dataclass(script: Script, cls: Any, variable: str) -> None:
    specifiers = []
    for name, field in cls.__dataclass_fields__.items():
        kind = field._field_type.name
        if kind == "_FIELD_CLASSVAR":
            continue
        usual = {"init": True, "repr": True, "compare": True, "hash": None, "kw_only": False}
        usual |= dict.fromkeys(("default", "default_factory"), dataclasses.MISSING)  # type: ignore[arg-type]
        options = {key: getattr(field, key) for key in usual if getattr(field, key) is not usual[key]}
        if field.metadata:
            options["metadata"] = dict(field.metadata)
        if kind == "_FIELD_INITVAR":
            options["type"] = dataclasses.InitVar
        elif "__annotations__" in script.wanted:
            options["type"] = field.type
        with script.naming(f"`{cls.__name__}.{name}`"):
            specifiers.append(f"{name!a}: {_inline(script, options)}")
    script.load("dataclasses")
    options = {name: getattr(cls.__dataclass_params__, name) for name in _DATACLASS_OPTIONS}
    script.emit(f"dataclass({variable}, {{{', '.join(specifiers)}}}, {_inline(script, options)})")


def _reflection(script: Script, cls: Any) -> Members:
    members = {name: getattr(cls, name) for name in sorted(script.wanted & {"__doc__", "__module__"})}
    if "__annotations__" in script.wanted:
        members["__annotations__"] = annotations_of(cls)
    return members


def _put(script: Script, cls: type, variable: str, members: Members) -> None:
    for name, value in members.items():
        with script.naming(f"`{cls.__name__}.{name}`"):
            statement = f"put({variable}, {name!a}, {script.value(value)})"
        # What this hook did for each subclass is already among the captured values.
        (script.closing if name == "__init_subclass__" else script.statements).append(statement)


def _relatives(script: Script, cls: type, variable: str) -> None:
    """The classes that know of this one, though it does not name them."""
    if "__subclasses__" in script.wanted:
        script.watch.probe(functools.partial(type.__subclasses__, cls))
        script.each(type.__subclasses__(cls))
    if isinstance(cls, abc.ABCMeta):
        references = sys.modules["_abc"]._get_dump(cls)[0]
        registered = filter(None, (reference() for reference in references))
        for virtual in sorted(registered, key=lambda found: found.__qualname__):
            script.emit(f"{variable}.register({script.value(virtual)})")
