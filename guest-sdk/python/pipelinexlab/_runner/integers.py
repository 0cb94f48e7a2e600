"""Makes the science interpreter's integers those of 64-bit numpy, where its WebAssembly edits cannot.

Those edits make int64 the default, and make `intp`, which must keep its 32 bits, raise OverflowError
instead of wrapping. This module gives numpy's type names the same meanings, hands indices and counts to
the user's code as int64, and mends the places where a library took the default integer for `intp`. A
function that is missing from `_INDEX_RESULTS` costs an error, not a wrong number.

Call `install` once, before numpy is imported. It imports no library itself.
"""

from __future__ import annotations

import functools
import gc
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import BuiltinImporter, ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

_Function = Callable[..., Any]

# Their compiled halves take indices as intp and nothing else, so their own calls are left as they are.
_COMPILED = frozenset({"numpy", "pandas", "scipy", "sklearn", "statsmodels"})

# By module, the functions and methods that return intp. `name:12` limits that to items 1 and 2 of a tuple,
# where the rest are the caller's own values, or must go back to the library as they are.
_INDEX_RESULTS = {
    "numpy": """
        argmax argmin argpartition argsort argwhere bincount count_nonzero digitize flatnonzero histogram:0
        intersect1d:12 ix_ lexsort mask_indices nanargmax nanargmin nonzero ravel_multi_index searchsorted
        tril_indices tril_indices_from triu_indices triu_indices_from unique:123 unique_all:123
        unique_counts:1 unique_inverse:1 unravel_index where:0123456789 linalg.matrix_rank
        ndarray.argmax ndarray.argmin ndarray.argpartition ndarray.argsort ndarray.nonzero
        ndarray.searchsorted matrix.argmax matrix.argmin
    """,
    "numpy.ma": """
        argmax argmin argsort count nonzero unique:12 where:0123456789 MaskedArray.argmax MaskedArray.argmin
        MaskedArray.argsort MaskedArray.count MaskedArray.nonzero
    """,
    "numpy.random.mtrand": """
        RandomState.binomial RandomState.choice RandomState.geometric RandomState.hypergeometric
        RandomState.logseries RandomState.multinomial RandomState.negative_binomial RandomState.permutation
        RandomState.poisson RandomState.random_integers
    """,
    "pandas": """
        cut qcut factorize:0 Index.argmax Index.argmin Index.argsort Index.factorize:0 Index.get_indexer
        Index.get_indexer_for Index.get_indexer_non_unique Index.searchsorted MultiIndex.argsort
        RangeIndex.argsort RangeIndex.factorize:0 Series.argmax Series.argmin Series.argsort
        Series.factorize:0 Series.searchsorted
    """,
    "scipy.ndimage": "histogram",
    "scipy.optimize": "linear_sum_assignment",
    "scipy.signal": "argrelextrema argrelmax argrelmin find_peaks:0",
    "scipy.spatial": "KDTree.query cKDTree.query",
    "scipy.special": "factorial factorial2 factorialk",
}
_TYPE_NAMES = "numpy._core._type_aliases"
_LARGEST_INTP = 2**31 - 1


def install() -> None:
    """Arranges for each library to be adjusted as it is imported."""
    if "numpy" in sys.modules:
        raise RuntimeError("numpy was imported before its integers were set up")
    sys.meta_path.insert(0, _Finder())


class _Finder:
    """Finds modules as usual, and gives those that we adjust a `_Loader`."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _INDEX_RESULTS and name not in _REPAIRS and name != _TYPE_NAMES:
            return None
        spec = BuiltinImporter.find_spec(name) or PathFinder.find_spec(name, path, target)
        if spec is not None:
            spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
        return spec


class _Loader:
    """Adjusts a module once it has run, before its importer can take names from it."""

    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        name = module.__spec__.name
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        for path, repair in _REPAIRS.get(name, {}).items():
            _wrap(module, path, repair)
        for entry in _INDEX_RESULTS.get(name, "").split():
            path, _, items = entry.partition(":")
            _wrap(module, path, functools.partial(_widening, items=frozenset(map(int, items))))
        if name == _TYPE_NAMES:
            _rename_types(module)
        elif name == "numpy.random.mtrand":
            _rebind_draws(module)


def _wrap(module: ModuleType, path: str, wrapper: Callable[[_Function], _Function]) -> None:
    """Replaces the function or method at a dotted `path` with what `wrapper` makes of it."""
    *parents, name = path.split(".")
    owner: Any = functools.reduce(getattr, parents, module)
    original = getattr(owner, name)
    wrapped: _Function = functools.wraps(original)(wrapper(original))
    if hasattr(original, "_implementation"):
        wrapped = _Dispatcher(original, wrapped)
    try:
        setattr(owner, name, wrapped)
    except TypeError:
        # A compiled class refuses assignment, but its namespace is an ordinary dictionary.
        (namespace,) = gc.get_referents(vars(owner))
        namespace[name] = wrapped
        sys._clear_internal_caches()  # type: ignore[attr-defined, unused-ignore]


class _Dispatcher:
    """Stands for a numpy function and equals it, since `__array_function__` is given the original."""

    def __init__(self, original: _Function, wrapped: _Function) -> None:
        self._original = original
        self._wrapped = wrapped
        functools.update_wrapper(self, original)

    # A property, so that no frame of ours comes between the caller and the wrapper.
    @property
    def __call__(self) -> _Function:
        return self._wrapped

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self._original

    def __hash__(self) -> int:
        return hash(self._original)

    def __reduce__(self) -> str:
        return self._original.__name__

    def __repr__(self) -> str:
        return repr(self._original)


def _called_by_user() -> bool:
    """Whether the wrapper that asks was called from outside this module and the compiled libraries."""
    module = str(sys._getframe(2).f_globals.get("__name__"))
    return module.partition(".")[0] not in _COMPILED and module != __name__


def _widening(function: _Function, items: frozenset[int]) -> _Function:
    def call(*args: Any, **kwargs: Any) -> Any:
        result = function(*args, **kwargs)
        return _widen(result, items) if _called_by_user() and result is not kwargs.get("out") else result

    return call


def _widen(value: Any, items: frozenset[int] = frozenset()) -> Any:
    """`value` with int64 for each intp array, scalar or Series in it, or only in these `items` of it."""
    if isinstance(value, tuple):
        parts = (_widen(part) if not items or index in items else part for index, part in enumerate(value))
        return getattr(value, "_make", tuple)(parts)
    if items:
        return value
    is_intp = getattr(getattr(value, "dtype", None), "char", None) == "l"
    return value.astype("int64") if is_intp else value


def _rename_types(aliases: Any) -> None:
    """numpy takes `np.int_`, `dtype("int")` and their like from this module's two tables."""
    types = aliases.allTypes
    types.update(int_=types["int64"], uint=types["uint64"])
    aliases.sctypeDict.update(int=types["int64"], int_=types["int64"], uint=types["uint64"])


def _rebind_draws(mtrand: Any) -> None:
    """`np.random`'s functions are methods of one shared generator, and were bound before ours existed."""
    for name in mtrand.__all__:
        if hasattr(getattr(mtrand.RandomState, name, None), "__wrapped__"):
            setattr(mtrand, name, getattr(mtrand._rand, name))


def _drawing_int64(randint: _Function) -> _Function:
    """`RandomState` draws C longs by default. Its stream for int64 is the same."""

    def call(self: Any, low: Any, high: Any = None, size: Any = None, dtype: Any = int) -> Any:
        if dtype is not int or not _called_by_user():
            return randint(self, low, high, size, dtype)
        drawn = randint(self, low, high, size, "int64")
        return int(drawn) if size is None and drawn.ndim == 0 else drawn

    return call


def _refusing_saturation(draw: _Function) -> _Function:
    """These return the largest long for any draw beyond it."""

    def call(*args: Any, **kwargs: Any) -> Any:
        drawn = draw(*args, **kwargs)
        if sys.modules["numpy"].any(drawn == _LARGEST_INTP):
            raise OverflowError(
                f"`{draw.__name__}` drew a number beyond 32 bits, which RandomState cannot hold in the "
                "sandbox; draw from numpy.random.default_rng() instead"
            )
        return drawn

    return call


def _refusing(draw: _Function) -> _Function:
    """These draw from a range that ends at the largest long, so their numbers are not the native ones."""

    def call(*args: Any, **kwargs: Any) -> Any:
        raise OverflowError(
            f"`{draw.__name__}` needs 64 bits, which RandomState does not have in the sandbox; "
            "draw from numpy.random.default_rng() instead"
        )

    return call


def _taking_int64(check: _Function) -> _Function:
    """scipy.signal accepts only what casts safely to intp."""

    def call(peaks: Any) -> Any:
        peaks = sys.modules["numpy"].asarray(peaks)
        return check(peaks.astype("intp") if peaks.dtype.kind in "iu" else peaks)

    return call


def _behind_our_frame(function: _Function) -> _Function:
    """A compiled function has no frame, so its own calls to numpy would pass for the user's."""

    def call(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    return call


def _keeping_blocks_intp(insert: _Function) -> _Function:
    """pandas appends Python integers to a DataFrame's two arrays of block positions."""

    def call(manager: Any, loc: int) -> None:
        insert(manager, loc)
        manager._blklocs = manager._blklocs.astype("intp", copy=False)
        manager._blknos = manager._blknos.astype("intp", copy=False)

    return call


def _keeping_what_overflows(downcast: _Function) -> _Function:
    """pandas finds out whether values fit a smaller type by letting them wrap."""

    def call(result: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return downcast(result, *args, **kwargs)
        except OverflowError:
            return result

    return call


_REPAIRS: dict[str, dict[str, Callable[[_Function], _Function]]] = {
    "numpy.random.mtrand": {
        "RandomState.geometric": _refusing_saturation,
        "RandomState.logseries": _refusing_saturation,
        "RandomState.negative_binomial": _refusing_saturation,
        "RandomState.randint": _drawing_int64,
        "RandomState.tomaxint": _refusing,
        "RandomState.zipf": _refusing,
    },
    "pandas.core.dtypes.cast": {"maybe_downcast_numeric": _keeping_what_overflows},
    "pandas.core.internals.managers": {
        "BlockManager._insert_update_blklocs_and_blknos": _keeping_blocks_intp
    },
    "scipy.signal._peak_finding": {"_arg_peaks_as_expected": _taking_int64},
    "scipy.sparse.csgraph": {"reverse_cuthill_mckee": _behind_our_frame},
}
