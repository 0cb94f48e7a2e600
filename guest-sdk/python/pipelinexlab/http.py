"""px.http: requests to the hosts that a Function or Component declares as `http:HOST`."""

from __future__ import annotations

import json as _json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ._host import host

__all__ = ["Headers", "Response", "get", "post", "request"]

_NATIVE_TIMEOUT_SECONDS = 300


class Headers(Mapping[str, str]):
    """Found in any case. The values of a repeated header are joined with commas."""

    def __init__(self, lines: str) -> None:
        self._values: dict[str, str] = {}
        for line in lines.split("\n"):
            name, colon, value = (part.strip() for part in line.partition(":"))
            if colon:
                earlier = self._values.get(name.lower())
                self._values[name.lower()] = value if earlier is None else f"{earlier}, {value}"

    def __getitem__(self, name: str) -> str:
        return self._values[name.lower()]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return repr(self._values)


class Response:
    def __init__(self, status: int, headers: Headers, content: bytes) -> None:
        self.status = status
        self.headers = headers
        self.content = content

    @property
    def text(self) -> str:
        """The content in the charset that it names, or else in UTF-8."""
        named = re.search(r'(?i)charset="?([\w-]+)', self.headers.get("content-type", ""))
        try:
            return self.content.decode(named[1] if named else "utf-8", "replace")
        except LookupError:
            return self.content.decode(errors="replace")

    def json(self) -> Any:
        return _json.loads(self.content)

    def raise_for_status(self) -> None:
        """Raises OSError for a status of 400 or more."""
        if self.status >= 400:
            raise OSError(f"the server answered with the HTTP status {self.status}")

    def __repr__(self) -> str:
        return f"<px.http.Response {self.status}, {len(self.content)} bytes>"


def request(
    method: str,
    url: str,
    *,
    params: Mapping[str, object] | None = None,
    headers: Mapping[str, str] | None = None,
    json: object = None,
    data: bytes | str | Mapping[str, object] | None = None,
) -> Response:
    """One whole exchange. `data` is a body or a form. A refusal is PermissionError, a failure OSError."""
    if params:
        url = url.partition("#")[0]
        url += ("&" if "?" in url else "?") + _form(params)
    sent = {name.lower(): value for name, value in (headers or {}).items()}
    for name, value in sent.items():
        # The value stays out of the message, since it may be a secret.
        if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII) or re.search("[\r\n\0]", value):
            raise ValueError(f"the header {name!r} has a character that a header cannot hold")
    if json is not None:
        if data is not None:
            raise TypeError("give `json` or `data`, not both")
        data = _json.dumps(json, allow_nan=False)
        sent.setdefault("content-type", "application/json")
    elif isinstance(data, Mapping):
        data = _form(data)
        sent.setdefault("content-type", "application/x-www-form-urlencoded")
    body = data.encode() if isinstance(data, str) else bytes(memoryview(data or b""))
    if not (sandbox := host()):
        return _natively(method.upper(), url, sent, body)
    lines = "\n".join(f"{name}: {value}" for name, value in sent.items())
    failed, status, text, content = sandbox.fetch(method.upper().encode(), url.encode(), lines.encode(), body)
    text = text.decode(errors="replace")
    if failed:
        raise PermissionError(text.removeprefix("denied: ")) if text.startswith("denied: ") else OSError(text)
    return Response(status, Headers(text), content)


def get(
    url: str, *, params: Mapping[str, object] | None = None, headers: Mapping[str, str] | None = None
) -> Response:
    return request("GET", url, params=params, headers=headers)


def post(
    url: str,
    *,
    params: Mapping[str, object] | None = None,
    headers: Mapping[str, str] | None = None,
    json: object = None,
    data: bytes | str | Mapping[str, object] | None = None,
) -> Response:
    return request("POST", url, params=params, headers=headers, json=json, data=data)


def _form(fields: Mapping[str, object]) -> str:
    from urllib.parse import urlencode

    return urlencode({name: value for name, value in fields.items() if value is not None}, doseq=True)


def _natively(method: str, url: str, headers: dict[str, str], body: bytes) -> Response:
    from http.client import HTTPException
    from urllib.error import HTTPError
    from urllib.request import Request, urlopen

    if not url.lower().startswith(("http://", "https://")):
        raise OSError("a URL starts with http:// or https://")
    try:
        try:
            answer = urlopen(
                Request(url, body or None, headers, method=method), None, _NATIVE_TIMEOUT_SECONDS
            )
        except HTTPError as error:
            answer = error
        with answer:
            lines = "\n".join(f"{name}: {value}" for name, value in answer.headers.items())
            return Response(answer.status, Headers(lines), answer.read())
    except HTTPException as error:
        raise OSError(f"the exchange failed: {error!r}") from error
