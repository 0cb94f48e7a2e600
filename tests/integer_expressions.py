"""Generates integer expressions and evaluates them. As a script, it evaluates a JSON file of them."""

from __future__ import annotations

import json
import math
import operator
import random
import re
import sys
import warnings
from pathlib import Path
from typing import Any


def _forms(text: str) -> list[str]:
    return [form.strip() for form in re.split(r"\n| \| ", text) if form.strip()]


# In a form, `$X` stands for any form of X. Every vector has four elements, and every matrix is 4 by 4.
_GRAMMAR = {
    # A small count, a size in mm, and any integer.
    "k": _forms("0 | 1 | 2 | 3"),
    "m": _forms("7 | 12 | 400 | 1500 | 46341 | 65536 | 210000"),
    "n": _forms("""
        $k | $m | $m | (-$m) | (-1) | 2147483647 | 2147483648 | (-2147483648) | 4294967296 | 3375000000
        1000000007 | (-5000000000) | 1099511627776
    """),
    "list": _forms("[$n, $n, $n, $n] | [$m, $m, $m, $m] | [$m, $k, $m, $k]"),
    "small": _forms("np.array([$k, $k, $k, $k])"),
    "type": _forms("""
        int | int | 'int' | np.int_ | np.int64 | 'i8' | np.uint | np.int32 | 'i4' | np.int16 | np.uint32
    """),
    "op": _forms("+ | - | * | * | * | // | % | & | ^"),
    "ufunc": _forms("""
        add | subtract | multiply | maximum | minimum | floor_divide | remainder | gcd | lcm | fmod
    """),
    "mask": _forms("($V > $n) | ($V != $V) | np.array([True, False, True, True])"),
    "rng": _forms("np.random.RandomState($m)"),
    "constructor": _forms("""
        np.array($list) | np.array($list) | np.asarray($list, dtype=$type) | np.arange(4) | np.full(4, $n)
        np.arange($m, 2**20)[:4] | np.arange(0, 4 * $m * 2**20, 2**20)[:4] | np.arange(2**31 - 2, 2**31 + 2)
        np.ones(4, $type) | np.zeros(4, int) | np.array(range(4)) | np.fromiter($list, int) | np.r_[$n, 1:4]
        np.linspace(0, 3 * $m, 4).astype(int) | np.linspace(0, 3e10, 4, dtype=int) | np.indices((4,))[0]
        np.array([str(x) for x in $list]).astype(int) | np.mgrid[0:4] | np.ogrid[0:4] | np.tile($n, 4)
        np.loadtxt(['1 2 1500 3000000000'], dtype=int) | np.genfromtxt(['1 2 1500 7'], dtype=None)
        np.array([True, 2, 3, $n]) | np.array($list, dtype=object).astype(int)
    """),
    "index": _forms("""
        np.argsort($V, kind='stable') | ($V).argsort(kind='stable') | np.nonzero(np.ones(4))[0]
        np.where(np.ones(4))[0] | np.flatnonzero(np.ones(4)) | np.ones(4).nonzero()[0]
        np.argwhere(np.ones(4))[:, 0] | np.bincount($small, minlength=4) | np.lexsort(($V, $V))
        np.searchsorted(np.sort($V), $V) | np.sort($V).searchsorted($V) | np.digitize($V, [0, 100, 10000])
        ($M).argmax(0) | np.argmin($M, axis=1) | np.count_nonzero($M, axis=0) | np.histogram($small, 4)[0]
        np.unique($V, return_inverse=True)[1] | np.unique_counts(np.arange(4)).counts | np.diag_indices(4)[0]
        np.triu_indices(3)[1][:4] | np.unravel_index($small, (2, 2))[1] | np.nanargmax($M * 1.0, axis=0)
        np.ravel_multi_index(($small, $small), (4, 4)) | np.ma.array($M).count(0)
    """),
    "random": _forms("""
        $rng.randint(1, $m, 4) | $rng.randint(0, 2**40, 4) | $rng.permutation(4) | $rng.choice($m, 4)
        $rng.poisson($m, 4) | $rng.binomial($m, 0.3, 4) | $rng.multinomial($m, [0.25] * 4)
        $rng.geometric(0.01, 4) | (np.random.seed($m), np.random.randint(0, $m, 4))[1]
        np.random.default_rng($m).integers(0, 2**40, 4) | np.random.default_rng($m).permutation(4)
        np.random.default_rng($m).choice($m, 4) | np.random.default_rng($m).poisson(1e10, 4)
    """),
    "ufuncs": _forms("""
        ($V $op $V) | ($V $op $n) | ($n $op $V) | ($V $op $S) | ($V ** $k) | ($V ** 3) | ($m ** $small)
        ($V << 20) | ($V >> $k) | (-$V) | abs($V) | (~$V) | np.square($V) | np.$ufunc($V, $V)
        np.$ufunc($list, $n) | np.power($list, 3) | ($mask * $n) | ($mask + $n) | np.where($mask, $V, $n)
        np.where($mask, $n, $n) | np.clip($V, $n, None) | divmod($V, $m)[0] | np.sign($V) | ($V).astype($type)
        np.polyval([$m, $m, $m], $V) | np.diff($V, prepend=$n) | np.select([$mask], [$n], $n)
        in_place($V, 'imul', $V) | in_place($V, 'iadd', $n) | assign($V, $V) | at(np.multiply, $V, $small, $m)
    """),
    "indexing": _forms("""
        ($V)[$small] | np.take($V, $small) | np.repeat($V, $small + 1)[:4]
        np.choose($small, [$n, $n, $n, $n])
        np.take_along_axis($V, $small, 0) | np.add.reduceat($V, np.sort($small)) | np.roll($V, $S % 4)
        np.insert($V, $small, $n)[:4] | np.delete(np.tile($V, 2), np.arange(4))
        np.partition($V, np.arange(4))
        ($V)[$small + 2**32] | ($M)[$small, $small] | np.pad($V, (1, 0), constant_values=$n)[:4]
    """),
    "reductions": _forms("""
        np.cumsum($V) | np.cumprod($V) | ($M).sum(0) | ($M).prod(axis=1) | np.cumsum($mask) | ($M > $n).sum(0)
        np.multiply.accumulate($V) | np.add.reduce($M) | np.nancumsum($V) | np.ptp($M, axis=0)
        np.cumulative_prod($V) | np.ma.array($M).sum(0).data
    """),
    "products": _forms("""
        ($M @ $V) | ($V @ $M) | np.dot($M, $V) | np.einsum('ij,j', $M, $V) | np.convolve($V, $V, 'same')
        np.matvec($M, $V) | np.vecdot($M, $M) | np.kron($V, $V)[::5] | np.tensordot($M, $V, 1)
        np.append(np.cross(($V)[:3], ($V)[1:]), 0) | np.einsum('i,i,i->i', $V, $V, $V)
    """),
    "sparse": _forms("""
        (sparse.csr_array($M) @ $V) | sparse.csr_array($M).sum(axis=0) | sparse.csr_array(np.eye(4)).indices
        sparse.coo_array(($V, ($small, $small)), shape=(4, 4)).toarray()[$k]
        sparse.csc_array($M).power(2).diagonal()
        sparse.csr_array(($V, np.arange(4), np.arange(5))).indices | sparse.eye_array(4).tocsr().nonzero()[0]
        (sparse.csr_matrix($M) @ sparse.csr_matrix($M)).diagonal()
    """),
    "series": _forms("""
        pd.Series($list) | pd.Series($V) | pd.Series(range(4)) | pd.Series($list, dtype=int)
        ($series $op $series)
        ($series $op $n) | ($series ** 3) | $series.cumsum() | $series.cumprod() | pd.Series($mask).cumsum()
        $series.astype(int) | $series.argsort(kind='stable') | $series.rank(method='first').astype(int)
        $series.groupby($small).transform('sum') | $series.groupby($small).cumcount()
        $series.groupby($small).ngroup() | $series.groupby($small).transform('size')
        $series.shift(1, fill_value=$n)
        $frame.sum(axis=1) | $frame.prod(axis=1) | $frame.count(axis=1) | $frame.eval('a * b * b')
        $frame.reset_index()['index'] | $series.map(lambda x: int(x) % 9999)
        $series.iloc[$small].reset_index(drop=True)
        pd.Series(['ab', 'c', '', 'def']).str.len() | pd.to_numeric(pd.Series($list).astype(str))
        pd.to_numeric($series, downcast='integer') | pd.cut(pd.Series($small), 2, labels=False)
        pd.Series(pd.date_range('2020', periods=4)).dt.year | $series.where($mask, $n)
    """),
    "frame": _forms("""
        pd.DataFrame({'a': $V, 'b': $list}) | pd.DataFrame(($M)[:, :2], columns=['a', 'b'])
        pd.read_csv(io.StringIO('a,b\\n1,$m\\n2,$m\\n3,$m\\n4,$m'))
    """),
    "pandas": _forms("""
        $series.to_numpy() | $series.values | pd.factorize($V)[0] | pd.RangeIndex(4).to_numpy()
        pd.Index(np.arange(4)).get_indexer($small) | $series.sort_values().searchsorted($V)
        ($frame @ [$m, $m]).values
    """),
    "table": _forms("""
        $series | ($series * $n) | $frame.groupby($small).sum() | $frame.groupby($small).prod()
        $frame.T.dot($frame)
        $series.value_counts().sort_index() | $frame.merge($frame, on='a').sum()
        pd.crosstab($small, $small) * $n
        $frame.pivot_table(index='a', values='b', aggfunc='sum') | $frame.set_index('a').index * $n
    """),
    # The 32-bit type itself, asked for by name: this is what tests the checks.
    "intp": _forms("""
        np.array($list).astype(np.intp) | np.array([$m, $m, $k, $m], np.intp) | np.arange(4, dtype=np.intp)
    """),
    "checks": _forms("""
        ($intp $op $intp) | ($intp $op $n) | ($intp ** 3) | ($intp << 20) | np.$ufunc($intp, $intp) | (-$intp)
        np.square($intp) | abs($intp) | $intp.prod() | $intp.sum() | $intp.cumprod() | ($intp @ $intp)
        np.dot($intp, $intp) | np.vdot($intp, $intp) | np.inner($intp, $intp) | np.vecdot($intp, $intp)
        np.einsum('i,i', $intp, $intp) | np.einsum('i,j,j', $intp, $intp, $intp)
        np.correlate($intp, $intp, 'full')
        (np.tile($intp, (2, 3, 1)) @ np.tile($intp, (2, 1)).T) | np.outer($intp, $intp) | np.lcm.reduce($intp)
        ($intp[1] $op $intp[0]) | ($intp[1] ** 3) | ($intp[0] << 20) | (np.int32($m) $op $intp[0])
        (-$intp[0])
        ($intp[0] $op np.int32($m)) | ($intp $op np.array([$m], np.int32))
        np.power(np.array([$m], np.int32), $intp % 4)
        (np.int16(300) * $intp[0]) | assign($intp, $V) | in_place($intp, 'imul', $V)
        at(np.multiply, $intp, $small, $intp)
        at(np.add, $intp, $small, $V) | at(np.power, $intp, $small, 2) | np.where($mask, $intp, $n)
        np.full_like($intp, $n)
        np.arange(0, 2**33, 2**30, dtype=np.intp) | ($V * 1.5).astype(np.intp)
        ($V).astype(np.uint64).astype(np.intp)
        np.sum($V, dtype=np.intp) | (np.tile($intp, 5000) * np.tile($V, 5000))[-4:]
        (np.tile($intp, 5000) ** 2)[-4:]
        (pd.Series($intp) * $m) | pd.Series($intp).cumprod() | pd.Series($intp).groupby($small).prod()
        pd.Series($intp).groupby($small).cumprod() | np.intp($S) | np.round($intp, -1)
        np.clip($intp, $n, None)
        np.array($list, 'm8[s]').astype(np.intp) | np.arange(4)[np.append(np.ones(20000, int), $n)][-1]
    """),
    "V": _forms("""
        $constructor | $constructor | $constructor | $index | $random | $ufuncs | $ufuncs | $indexing
        $reductions
        $products | $pandas
    """),
    "M": _forms("""
        np.array([$list, $list, $list, $list]) | np.outer($V, $V) | np.diag($V) | np.vander($V)
        np.eye(4, dtype=int)
        np.arange(16).reshape(4, 4) | np.add.outer($V, $V) | np.linalg.matrix_power(np.diag($V), 3)
        np.meshgrid($V, $V)[0]
    """),
    "S": _forms("""
        ($V).sum() | np.prod($list) | np.sum($mask) | ($V)[$k] | ($V @ $V) | np.trace($M) | ($V).max()
        ($V).argmax()
        np.argmin($V) | np.count_nonzero($V) | np.int_($n) | np.array($n)[()] | np.$ufunc($n, $n)
        np.square($m)
        np.power($m, 3) | np.abs($n) | np.negative($n) | (np.True_ * $n) | ($S $op $S) | ($S * $n) | ($S ** 3)
        sum($V) | $series.sum() | $series.prod() | $series.argmax() | $series.count()
        np.searchsorted([1, 9], $n)
    """),
}
_FAMILIES = (
    "constructor",
    "index",
    "random",
    "ufuncs",
    "indexing",
    "reductions",
    "products",
    "sparse",
    "pandas",
    "S",
)
# What is then done with a value, so that a narrow type shows.
_USES = ("{}", "{} * $n", "{} * 1500**3", "400 * ({} + $m)**3 / 12")
_LEAVES = {"V": ["np.array($list)"], "S": ["np.int_($n)"], "series": ["pd.Series($list)"]}
_DEPTH = 4

_PRELUDE = """
import io, operator
import numpy as np, pandas as pd
from scipy import sparse
def in_place(array, name, value): return getattr(operator, name)(array.copy(), value)
def assign(array, value): array = array.copy(); array[:] = value; return array
def at(ufunc, array, places, value): array = array.copy(); ufunc.at(array, places, value); return array
"""


def generate(seed: int, count: int) -> list[tuple[str, str]]:
    """Distinct expressions, each with its family."""
    source = random.Random(seed)

    def expand(form: str, depth: int) -> str:
        def one(match: re.Match[str]) -> str:
            forms = _LEAVES.get(match[1]) if depth >= _DEPTH else None
            return expand(source.choice(forms or _GRAMMAR[match[1]]), depth + 1)

        return re.sub(r"\$([A-Za-z]+)", one, form)

    cases: dict[str, str] = {}
    while len(cases) < count:
        family = source.choice((*_FAMILIES, "table", "checks", "checks"))
        use = source.choice(_USES) if family in _FAMILIES else "{}"
        cases[expand(use.format(f"${family}"), source.randrange(_DEPTH))] = family
    return [(family, expression) for expression, family in cases.items()]


def evaluate(expressions: list[str]) -> list[dict[str, Any]]:
    """For each, its `dtype`, `shape` and `values`, or its `error`."""
    scope: dict[str, Any] = {"__name__": "calculation"}
    exec(_PRELUDE, scope)
    outcomes = []
    for expression in expressions:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            outcome: dict[str, Any]
            try:
                # `call` notices a result that comes with an error that C code set and never reported.
                array = scope["np"].asarray(operator.call(eval, expression, scope))
                values = [item.item() if hasattr(item, "item") else item for item in array.flat]
                outcome = {"dtype": array.dtype.name, "shape": array.shape, "values": values}
            except Exception as error:
                outcome = {"error": f"{type(error).__name__}: {error}"[:160]}
        # C leaves the cast of a float that no integer holds to the processor: x86 and Arm differ too.
        outcome["undefined"] = any("encountered in cast" in str(warning.message) for warning in caught)
        outcomes.append(outcome)
    return outcomes


def _equal(a: Any, b: Any) -> bool:
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=1e-12) or (math.isnan(a) and math.isnan(b))
    return bool(a == b)


def verdict(native: dict[str, Any], sandbox: dict[str, Any]) -> str:
    if "error" in native:
        return "both refuse" if "error" in sandbox else "only native refuses"
    if "error" in sandbox:
        return "overflow error" if sandbox["error"].startswith("OverflowError") else "other error"
    if native["shape"] != sandbox["shape"] or not all(map(_equal, native["values"], sandbox["values"])):
        return "undefined natively" if native["undefined"] else "WRONG"
    return "same" if native["dtype"] == sandbox["dtype"] else "same values, other dtype"


if __name__ == "__main__":
    print(json.dumps(evaluate(json.loads(Path(sys.argv[1]).read_text()))))
