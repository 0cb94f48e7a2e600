"""Record classes and px.Results. Their methods are shared, so that a class is cheap to make."""

from __future__ import annotations

import sys
from collections.abc import Callable
from keyword import iskeyword
from types import FunctionType
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, overload

from . import _keys
from ._errors import invalid, listing
from ._places import Scope

T = TypeVar("T")

if TYPE_CHECKING:
    from dataclasses import field

    from typing_extensions import dataclass_transform
else:
    field = None

    def dataclass_transform(**_):
        return lambda target: target


class Declaration:
    """What a class's own `__px_declared__` holds. The sandbox's copy of the class has none."""

    def __init__(self, scope: Scope, key: str = "", row_key: str | None = None) -> None:
        self.scope = scope
        self.key = key
        self.row_key = row_key


def _init(self: Any, /, *args: object, **values: object) -> None:
    global _made
    cls = type(self)
    fields = cls.__px_fields__
    if not values and len(args) == len(fields):
        pass
    elif not args and values.keys() == fields.keys():
        args = tuple(map(values.__getitem__, fields))
    else:
        args = tuple(map(_arguments(cls, args, values).__getitem__, fields))
    _made += 1
    if _made > _FEW and cls not in _tried:
        hasten(cls)
    for name, value in zip(fields, args, strict=True):
        _set(self, name, value)
    if hasattr(cls, "__post_init__"):
        self.__post_init__()


_set: Any = object.__setattr__
# Compiling a class its own `__init__` pays only in a call that makes many records.
_FEW = 100
_made = 0
_tried: set[type] = set()
_COMPILED_FILE = "<px record>"


def hasten(cls: Any) -> None:
    """Replaces the class's shared `__init__` with one that does the same, several times as fast."""
    fields = cls.__px_fields__
    _tried.add(cls)
    if vars(cls).get("__init__") is not _init or cls.__setattr__ is not _set or _is_overridden(cls):
        return
    if not fields or not all(name.isidentifier() and not iskeyword(name) for name in fields):
        return
    parameters: list[str] = []
    defaults: list[str] = []
    for name, default in fields.items():
        if defaults or default is not ... or name in cls.__px_factories__:
            defaults.append(f"if {name} is __px_absent: {name} = __px_default(__px_cls, {name!r})")
        parameters.append(f"{name}=__px_absent" if defaults else name)
    lines = [
        f"def __init__(__px_self, /, {', '.join(parameters)}):",
        f"if __px_type(__px_self) is not __px_cls: return __px_init(__px_self, {', '.join(fields)})",
        *(f"__px_self.{name} = {name}" for name in fields),
        "__px_self.__post_init__()" if hasattr(cls, "__post_init__") else "",
    ]
    lines[1:1] = defaults
    names = {"absent": object(), "cls": cls, "default": _default, "init": _init, "type": type}
    scope: dict[str, Any] = {f"__px_{name}": value for name, value in names.items()}
    # Tracebacks leave out the frames of our modules.
    scope["__name__"] = __name__
    exec(compile("\n ".join(lines), _COMPILED_FILE, "exec"), scope)
    made = scope["__init__"]
    # Source cannot spell a name that Python would normalize.
    if made.__code__.co_varnames[1:] == tuple(fields):
        made.__qualname__ = cls.__name__
        cls.__init__ = made


def _is_overridden(cls: Any) -> bool:
    """A subclass's own `__init__` may pass this one more fields than it would be compiled for."""
    return any(
        not is_shared("__init__", below.__init__) or _is_overridden(below) for below in cls.__subclasses__()
    )


def is_shared(name: str, member: object) -> bool:
    """Whether `member` is what `share_members` gives a class under `name`, or stands for that."""
    if name == "__init__" and member is not _init:
        return isinstance(member, FunctionType) and member.__code__.co_filename == _COMPILED_FILE
    return member is not None and member is SHARED_MEMBERS.get(name)


def _default(cls: Any, name: str) -> object:
    if name in cls.__px_factories__:
        return cls.__px_factories__[name]()
    if cls.__px_fields__[name] is ...:
        raise TypeError(f"{cls.__name__}() is missing a value for `{name}`")
    return cls.__px_fields__[name]


def _arguments(cls: Any, args: tuple[object, ...], named: dict[str, object]) -> dict[str, object]:
    fields = cls.__px_fields__
    if len(args) > len(fields):
        raise TypeError(f"{cls.__name__}() takes {len(fields)} values but {len(args)} were given")
    values = dict(zip(fields, args, strict=False))
    for name, value in named.items():
        if name not in fields:
            raise TypeError(f"{cls.__name__}() has no field `{name}`; its fields are {listing(fields)}")
        if name in values:
            raise TypeError(f"{cls.__name__}() got two values for `{name}`")
        values[name] = value
    if len(values) < len(fields):
        for name in fields:
            if name not in values:
                values[name] = _default(cls, name)
    return values


def _eq(self: Any, other: object) -> Any:
    fields = self.__px_fields__
    if type(other) is not type(self):
        return NotImplemented
    return [getattr(self, name) for name in fields] == [getattr(other, name) for name in fields]


def _repr(self: Any) -> str:
    members = ", ".join(f"{name}={getattr(self, name)!r}" for name in self.__px_fields__)
    return f"{type(self).__name__}({members})"


def _replace(self: Any, /, **changes: object) -> Any:
    return type(self)(**{name: getattr(self, name) for name in self.__px_fields__} | changes)


class _AsDataclass:
    """Lets `dataclasses.asdict`, `replace` and subclasses work, at a cost only to those who use them."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instance: object, cls: Any) -> Any:
        if cls is Results:
            raise AttributeError(self.name)
        import dataclasses

        if "__px_twin__" not in vars(cls):
            hints = {name: hint for base in cls.__mro__[::-1] for name, hint in own_annotations(base).items()}
            fields = []
            for name, default in cls.__px_fields__.items():
                options = {} if default is ... else {"default": default}
                if name in cls.__px_factories__:
                    options = {"default_factory": cls.__px_factories__[name]}
                fields.append((name, hints.get(name, Any), dataclasses.field(**options)))
            cls.__px_twin__ = dataclasses.make_dataclass(cls.__name__, fields, init=False)
        return getattr(cls.__px_twin__, self.name)


class _MatchArguments:
    def __get__(self, instance: object, cls: Any) -> tuple[str, ...]:
        return tuple(cls.__px_fields__)


@dataclass_transform(field_specifiers=(field,))
class Results:
    """Subclass this to give a Function several results: each annotated name is one."""

    __module__ = "pipelinexlab.px"
    # Each field's default, or `...` where it has none or has a factory.
    __px_fields__: ClassVar[dict[str, object]] = {}
    __px_factories__: ClassVar[dict[str, Callable[[], object]]] = {}

    if not TYPE_CHECKING:
        __init__ = _init
        __eq__ = _eq
        __repr__ = _repr
        __replace__ = _replace
        __match_args__ = _MatchArguments()
        __dataclass_fields__ = _AsDataclass()
        __dataclass_params__ = _AsDataclass()

    def __init_subclass__(cls) -> None:
        if "__px_fields__" not in cls.__dict__:
            _declare(cls, Declaration(Scope()))


SHARED_MEMBERS = {
    name: vars(Results)[name]
    for name in (
        *("__hash__", "__init__", "__eq__", "__repr__", "__replace__"),
        *("__match_args__", "__dataclass_fields__", "__dataclass_params__"),
    )
}


def own_annotations(cls: type) -> dict[str, Any]:
    if sys.version_info >= (3, 14):
        import annotationlib

        return annotationlib.get_annotations(cls, format=annotationlib.Format.FORWARDREF)
    else:
        annotations = vars(cls).get("__annotations__")
        return annotations if isinstance(annotations, dict) else {}


def is_real_dataclass(cls: type) -> bool:
    return isinstance(vars(cls).get("__dataclass_fields__"), dict)


def is_field_specifier(value: object) -> bool:
    dataclasses = sys.modules.get("dataclasses")
    return dataclasses is not None and isinstance(value, dataclasses.Field)


def _is_class_variable(annotation: object) -> bool:
    text = getattr(annotation, "__forward_arg__", annotation)
    if isinstance(text, str):
        return text.partition("[")[0].rpartition(".")[2].strip() == "ClassVar"
    return getattr(annotation, "__origin__", annotation) is ClassVar


def _needs_dataclass(cls: type) -> bool:
    """Whether the class asks for more of `dataclasses` than the shared methods do."""
    return any(map(is_real_dataclass, cls.__mro__)) or any(
        not (value.init and value.compare and value.repr) or value.kw_only is True
        for value in filter(is_field_specifier, vars(cls).values())
    )


def _declare(cls: Any, declaration: Declaration) -> None:
    fields: dict[str, object] = {}
    factories = {}
    specifiers: dict[str, Any] = {}
    if _needs_dataclass(cls):
        import dataclasses

        if not is_real_dataclass(cls):
            frozen = any(base.__dataclass_params__.frozen for base in cls.__mro__ if is_real_dataclass(base))
            dataclasses.dataclass(cls, frozen=frozen)
        specifiers = {specifier.name: specifier for specifier in dataclasses.fields(cls)}
    else:
        for base in cls.__mro__[:0:-1]:
            fields.update(vars(base).get("__px_fields__", {}))
            factories.update(vars(base).get("__px_factories__", {}))
        for name, annotation in own_annotations(cls).items():
            if not _is_class_variable(annotation):
                factories.pop(name, None)
                slot = name in vars(cls).get("__slots__", ())
                specifiers[name] = ... if slot else vars(cls).get(name, fields.get(name, ...))
    for name, default in specifiers.items():
        if is_field_specifier(default):
            missing = sys.modules["dataclasses"].MISSING
            if default.default_factory is not missing:
                factories[name] = default.default_factory
            default = ... if default.default is missing else default.default
        elif isinstance(default, list | dict | set):
            # Every record gets its own, as people who write `loads: list[float] = []` expect.
            factories[name], default = default.copy, ...
        fields[name] = default
    _keys.refuse_collisions(fields, f"fields of `{cls.__name__}`", declaration.scope.location)
    cls.__px_fields__ = fields
    cls.__px_factories__ = factories
    cls.__px_declared__ = declaration
    declaration.scope.locals[cls.__name__] = cls


def share_members(cls: type) -> None:
    for base in _tried.intersection(cls.__mro__) if _tried else ():
        # See `_is_overridden`.
        if "__init__" in vars(cls) and is_shared("__init__", vars(base).get("__init__")):
            type.__setattr__(base, "__init__", _init)
    for name, member in SHARED_MEMBERS.items():
        if name not in cls.__dict__:
            setattr(cls, name, member)


@overload
def record(cls: type[T], /) -> type[T]: ...
@overload
def record(*, key: str | None = None, row_key: str | None = None) -> Callable[[type[T]], type[T]]: ...
@dataclass_transform(field_specifiers=(field,))
def record(cls: Any = None, /, *, key: str | None = None, row_key: str | None = None) -> Any:
    """Declares a class as a record. `row_key` names the field that identifies a table's row."""

    def declare(cls: Any) -> Any:
        scope = Scope()
        if not isinstance(cls, type) or issubclass(cls, Results | tuple | dict):
            raise invalid(
                f"`@px.record` goes on a plain class or a dataclass, not on {cls!r}",
                'write `@px.record` or `@px.record(key="...")` above a class with annotated fields',
                scope.location,
            )
        chosen = _keys.snake_case(cls.__name__) if key is None else key
        _declare(cls, Declaration(scope, _keys.checked(chosen, "record", scope.location), row_key))
        if not is_real_dataclass(cls):
            share_members(cls)
        return cls

    return declare if cls is None else declare(cls)


def is_plain(cls: Any) -> bool:
    """Whether setting every field of a blank instance is all that calling the class would do."""
    return (
        is_shared("__init__", cls.__init__)
        and cls.__new__ is object.__new__
        and cls.__setattr__ is _set
        and not hasattr(cls, "__post_init__")
    )


def construct(cls: Any, values: dict[str, object]) -> Any:
    """A record from its values by field name, also where `__init__` does not take them all."""
    if not is_real_dataclass(cls):
        return cls(**values)
    fields = cls.__dataclass_fields__
    made = cls(**{name: value for name, value in values.items() if fields[name].init})
    for name, value in values.items():
        if not fields[name].init:
            _set(made, name, value)
    return made
