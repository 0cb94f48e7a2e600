"""Generates, from a descriptor, the code that reads a call's inputs, makes it, and writes its results.

The code runs after a captured script, among its variables. It finds the inputs in `given`, where every JSON
number is already a float, and their raw columns in `data`. It leaves the results in `written`, and theirs in
`packed`.
"""

from __future__ import annotations

from collections.abc import Callable, Container

from .._values import PARSERS, Json

_EXACT = {"float64": "float", "int64": "int", "boolean": "bool", "string": "str", "enum": "str"}


def _symbol(port: Json) -> str:
    return str(port.get("symbol") or port.get("portKey") or port["fieldKey"])


class _Generator:
    def __init__(self, descriptor: Json, places: Container[str] | None) -> None:
        records = descriptor.get("typeDefinitions", {}).get("records", [])
        self.records = {record["recordKey"]: record["fields"] for record in records}
        self.places = places
        self.packs = False
        self.lines: list[str] = []
        self.names: dict[tuple[str, str], str] = {}

    def declare(self, role: str, place: str) -> tuple[str, bool]:
        """A global's name, and whether it has yet to be defined."""
        new = (role, place) not in self.names
        return self.names.setdefault((role, place), f"{role}_{len(self.names)}"), new

    def constant(self, role: str, place: str, expression: str) -> str:
        name, new = self.declare(role, place)
        if new:
            self.lines.append(f"{name} = {expression}")
        return name

    def cls(self, place: str) -> str:
        return self.constant("cls", place, self.if_class(place, f"classes[{place!r}]", "None"))

    def members(self, place: str) -> str:
        return self.constant(
            "members", place, self.if_class(place, lambda: f"enum_members({self.cls(place)})", "{}")
        )

    def if_class(self, place: str, with_class: Callable[[], str] | str, without: str) -> str:
        """Chooses by whether `classes` has `place`: now if that is known, or else in the call."""
        if self.places is not None and place not in self.places:
            return without
        text = with_class if isinstance(with_class, str) else with_class()
        return f"({text} if {place!r} in classes else {without})" if self.places is None else text

    def read(self, value: str, type: Json, nullable: bool, place: str, port: bool = False) -> str:
        """An expression that reads `value`. Only a whole `port` can come by column."""
        kind = type["kind"]
        read = value
        if kind == "record":
            read = f"{self.record_reader(type['recordKey'])}({value})"
        elif kind == "table" and port:
            read = f"{self.table_reader(type['recordKey'])}({value})"
        elif kind == "table":
            read = f"list(map({self.record_reader(type['recordKey'])}, {value}))"
        elif kind == "list":
            item = self.read("item", type["item"], type.get("itemNullable", False), place)
            read = value if item == "item" else f"[{item} for item in {value}]"
        elif kind == "enum":
            read = self.if_class(place, lambda: f"{self.members(place)}[{value}]", value)
        elif kind == "artifact" or (kind in PARSERS and kind != "float64"):
            read = f"parse_{kind}({value})"
        return f"(None if {value} is None else {read})" if nullable and read != value else read

    def record_reader(self, key: str) -> str:
        name, new = self.declare("read", key)
        if not new:
            return name
        cls = self.cls(f"record/{key}")
        plain = self.constant("plain", key, f"is_plain({cls})")
        fields = self.records[key]
        direct, named = [], []
        for field in fields:
            member = field["fieldKey"]
            value = self.read(f"row[{member!r}]", field["type"], field["nullable"], f"field/{key}/{member}")
            direct.append(f"  made.{_symbol(field)} = {value}")
            named.append(f" if {member!r} in row: values[{_symbol(field)!r}] = {value}")
        self.lines += [f"def {name}(row):", f" if {plain} and len(row) == {len(fields)}:"]
        self.lines += [f"  made = new({cls})", *direct, "  return made"]
        self.lines += [" values = {}", *named, f" return construct({cls}, values)"]
        return name

    def table_reader(self, key: str) -> str:
        name, new = self.declare("table", key)
        if not new:
            return name
        by_row, cls, fields = self.record_reader(key), self.cls(f"record/{key}"), self.records[key]
        columns = ""
        for field in fields:
            cells = f"column(table, data, {field['fieldKey']!r})"
            cell = self.read("cell", field["type"], field["nullable"], f"field/{key}/{field['fieldKey']}")
            # The host sends such integers as raw bytes.
            if cell not in ("cell", "parse_int64(cell)"):
                cells = f"[{cell} for cell in {cells}]"
            columns += f"{_symbol(field)!r}: {cells}, "
        row = "".join(f"c{index}, " for index in range(len(fields)))
        self.lines += [
            f"def {name}(table):",
            f" if type(table) is list: return list(map({by_row}, table))",
            f" if not {self.names['plain', key]}: return list(map({by_row}, as_rows(table, data)))",
            f" return as_records({cls}, {{{columns}}}, lambda rows: [{cls}({row}) for ({row}) in rows])",
        ]
        return name

    def by_column(self, key: str) -> str:
        """An expression that writes the table `value` by column, or is None."""
        self.packs = True
        fields = ""
        for field in self.records[key]:
            write = self.write(field["type"], field["nullable"], f"field/{key}/{field['fieldKey']}")
            kind = field["type"]["kind"]
            exact = None if kind == "enum" else _EXACT.get(kind)
            pick = f"lambda rows: [cell for one in rows if type(cell := one.{_symbol(field)}) is {exact}]"
            fields += f"({field['fieldKey']!r}, {_symbol(field)!r}, {exact}, {pick}, lambda value: {write}), "
        return f"by_column(value, {self.cls(f'record/{key}')}, ({fields}), chunks)"

    def write(self, type: Json, nullable: bool, place: str, port: bool = False) -> str:
        """An expression that writes the variable `value`."""
        kind = type["kind"]
        if kind == "record":
            written = f"{self.record_writer(type['recordKey'])}(value)"
        elif kind == "table":
            written = f"each(value, {self.record_writer(type['recordKey'])})"
            if port and self.records[type["recordKey"]]:
                written = f"({self.by_column(type['recordKey'])} or {written})"
        elif kind == "list":
            item = self.write(type["item"], type.get("itemNullable", False), place)
            written = f"each(value, lambda value: {item})"
        elif kind in _EXACT:
            written = f"(value if type(value) is {_EXACT[kind]} else scalar(value, {kind!r}))"
            if kind == "enum":
                written = self.if_class(place, lambda: self.member_writer(place), written)
        else:
            written = f"scalar(value, {kind!r})"
        return f"(None if value is None else {written})" if nullable else written

    def member_writer(self, place: str) -> str:
        texts = f"{{id(found): text for text, found in {self.members(place)}.items()}}"
        return f"member(value, {self.cls(place)}, {self.constant('texts', place, texts)})"

    def write_members(self, ports: list[Json], place: str) -> list[str]:
        """Statements that write into `written` the attributes of `row`, or `row` itself as the one result."""
        lines = ["written = {}", "try:", " pass"]
        for port in ports:
            key = port.get("portKey") or port["fieldKey"]
            written = self.write(
                port["type"], port.get("nullable", False), f"{place}/{key}", place == "result"
            )
            value = f"row.{_symbol(port)}"
            if place == "result":
                value = self.if_class("results", value, "row")
            lines.append(f" value = {value}")
            lines.append(f" written[{key!r}] = {written}")
        symbols = tuple(map(_symbol, ports))
        return [*lines, "except Misfit as found:", f" raise found.inside({symbols!r}[len(written)])"]

    def record_writer(self, key: str) -> str:
        name, new = self.declare("write", key)
        if new:
            cls = self.cls(f"record/{key}")
            symbols = {field["fieldKey"]: _symbol(field) for field in self.records[key]}
            body = self.write_members(self.records[key], f"field/{key}")
            self.lines += [f"def {name}(row):", f" if type(row) is not {cls}:"]
            self.lines += [f"  row = as_record(row, {cls}, {symbols!r})"]
            self.lines += [*(f" {line}" for line in body), " return written"]
        return name


def generate(descriptor: Json, positional: int, places: Container[str] | None) -> str:
    """`places` has the keys of `classes`. It is None for a package, whose classes only a call can see."""
    generator = _Generator(descriptor, places)
    arguments, optional = [], []
    for index, port in enumerate(descriptor["inputs"]):
        key = port["portKey"]
        value = generator.read(
            f"given[{key!r}]", port["type"], port.get("nullable", False), f"input/{key}", True
        )
        required = port.get("required", True)
        if index < positional:
            arguments.append(value if required else f"{value} if {key!r} in given else defaults[{key!r}]")
        else:
            optional.append(f"if {key!r} in given: named[{_symbol(port)!r}] = {value}")
    call = ["named = {}", *optional, f"row = entry({', '.join([*arguments, '**named'])})"]
    wrong = generator.if_class("results", "not isinstance(row, classes['results'])", "False")
    if wrong != "False":
        call.append(f"if {wrong}: raise misfit(row, classes['results'].__name__)")
    call += generator.write_members(descriptor["results"], "result")
    if generator.packs:
        call = ["chunks = []", *call, "packed = b''.join(chunks)"]
    return "\n".join(generator.lines + call)
