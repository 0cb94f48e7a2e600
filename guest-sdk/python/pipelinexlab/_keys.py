"""Keys: checking those that people choose, and deriving one from a symbol such as `γ_M0`."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ._errors import Error, refusal

_LONGEST = 128
_KEY = re.compile(r"[a-z][a-z0-9]*(?:_[a-z0-9]+)*")
_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma sigma "
    "tau upsilon phi chi psi omega"
)
_GREEK = {chr(code): name for code, name in enumerate(_GREEK_NAMES.split(), ord("α"))}


def is_key(text: object) -> bool:
    return isinstance(text, str) and len(text) <= _LONGEST and _KEY.fullmatch(text) is not None


def checked(key: object, what: str, location: str) -> str:
    if is_key(key):
        return str(key)
    suggestion = f", such as `{snake_case(key)}`" if isinstance(key, str) and key else ""
    raise refusal(
        "PX_KEY_INVALID",
        f"{key!r} is not a valid {what} key",
        help=f"use at most {_LONGEST} lower-case letters, digits and single underscores{suggestion}",
        location=location,
        key=str(key),
    )


def derive(symbol: str) -> str:
    """Saved documents hold these keys, so what a symbol gives must never change."""
    if is_key(symbol):
        return symbol
    import unicodedata

    spelled = []
    for composed in unicodedata.normalize("NFKC", symbol).lower():
        base = unicodedata.normalize("NFD", composed)[0]
        if base in _GREEK:
            spelled.append(f"_{_GREEK[base]}_")
        elif base.isascii():
            spelled.append(base)
        else:
            spelled.append(f"_u{ord(composed):x}_")
    key = "_".join(re.findall("[a-z0-9]+", "".join(spelled)))
    if not key[:1].isalpha():
        key = f"x_{key}".rstrip("_")
    if len(key) > _LONGEST:
        from zlib import crc32

        key = f"{key[: _LONGEST - 9].rstrip('_')}_{crc32(key.encode()):08x}"
    return key


def snake_case(name: str) -> str:
    return derive(re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name))


def readable(key: str) -> str:
    return key.replace("_", " ").capitalize()


def naming(member: str, symbol: str) -> dict[str, str]:
    """The members that name a port or a field."""
    key = derive(symbol)
    return {member: key} if key == symbol else {member: key, "symbol": symbol}


def refuse_collisions(symbols: Iterable[str], what: str, location: str) -> None:
    seen: dict[str, str] = {}
    for symbol in symbols:
        key = derive(symbol)
        if key in seen:
            raise collision(seen[key], symbol, what, location)
        seen[key] = symbol


def collision(first: str, second: str, what: str, location: str) -> Error:
    key = derive(second)
    names = "" if first == second else f": `{first}` and `{second}`"
    return refusal(
        "PX_KEY_CONFLICT",
        f"two {what} have the key `{key}`{names}",
        help="rename one of them",
        location=location,
        key=key,
    )
