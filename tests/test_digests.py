"""The Rust core against the oracle, on seeded random documents, inputs and Functions."""

import json
import math
import struct
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from random import Random
from typing import Annotated

import jsonschema
import oracle
import pytest
from support import PATIENCE, project_path

from pipelinexlab import px

SCHEMAS = Path(__file__).parent.parent / "schemas"
SCALARS = ["boolean", "int64", "float64", "decimal", "string", "date", "time", "datetime", "duration"]
KINDS = [*SCALARS, "enum", "artifact", "evidence", "trace", "list", "record", "table"]
# U+FB33 sorts before an astral character in UTF-8, and after it in UTF-16.
CHARACTERS = 'aZ09 _~/"\\\x00\x08\t\n\x0c\r\x1f\x7f\x80é€\u0301\u2028보\ufb33\ufeff\uffff😀\U0010ffff'
DOUBLES = [0.0, -0.0, 1.0, 0.1, 1e-6, 1e-7, 5e-324, 2.0**53, 2.0**63, -(2.0**63), 2.0**64, 1e20, 1e21, 1e23]


def double(bits):
    return struct.unpack(">d", bits.to_bytes(8, "big"))[0]


class Maker(Random):
    """Makes valid documents and values."""

    def __init__(self, seed):
        super().__init__(seed)
        self.records = {}
        self.pins = []
        self.artifacts = []

    def some(self, make, most=3, least=0):
        return [make() for _ in range(self.randint(least, most))]

    def maybe(self, **members):
        return {name: value for name, value in members.items() if self.flag()}

    def flag(self):
        return self.random() < 0.5

    def text(self, least=0):
        return "".join(self.choices(CHARACTERS, k=self.randint(least, 6)))

    def name(self):
        return "n" + self.text()

    def key(self):
        return self.choice("abz") + self.choice(["", "_", "_a_"]) + str(self.getrandbits(32))

    def digest(self):
        return f"sha256:{self.getrandbits(256):064x}"

    def number(self):
        bits, scaled = double(self.getrandbits(64)), self.uniform(-1, 1) * 10.0 ** self.randint(-8, 23)
        return self.choice([bits if math.isfinite(bits) else 0.5, scaled, self.choice(DOUBLES)])

    def free(self, depth=2):
        makers = [self.number, self.text, self.flag, lambda: None, lambda: self.randint(-(2**53), 2**53)]
        if depth:
            makers += [lambda: self.settings(depth - 1), lambda: self.some(lambda: self.free(depth - 1))]
        return self.choice(makers)()

    def settings(self, depth=2):
        return {name: self.free(depth) for name in self.some(self.text, 5)}

    def type(self, kind=None):
        kind = kind or self.choice(KINDS if self.records else KINDS[:-2])
        if kind == "enum":
            return {"kind": kind, "values": list(dict.fromkeys(self.some(self.name, least=1)))}
        if kind == "list":
            return {"kind": kind, "item": self.type(), **self.maybe(itemNullable=self.flag())}
        if kind in ("record", "table"):
            return {"kind": kind, "recordKey": self.choice(list(self.records))}
        return {"kind": kind}

    def slot(self, kind=None):
        """What a port and a record field have in common."""
        type = self.type(kind)
        slot = {"type": type, **self.maybe(symbol=f"M_{self.getrandbits(32)}")}
        if type.get("item", type)["kind"] in ("int64", "float64", "decimal"):
            slot |= self.maybe(unit=self.choice(["m", "kN*m", "kN·m", "N/mm2", "1"]))
        return slot

    def define_record(self):
        fields = self.some(
            lambda: {"fieldKey": self.key(), **self.slot(), "required": self.flag(), "nullable": self.flag()}
        )
        row = {"fieldKey": "row", "type": {"kind": "string"}, "required": True, "nullable": False}
        key = self.key()
        self.records[key] = {"recordKey": key, "fields": [*fields, row], "rowKeyField": "row"}

    def clock(self):
        fraction = self.choice([0, 1, 500_000, self.randrange(10**6)])
        return time(self.randrange(24), self.randrange(60), self.randrange(60), fraction)

    def quantity(self):
        return {"symbol": self.key() + self.text(), "value": self.number(), **self.maybe(unit="kN")}

    def step(self, index):
        step = {"step_key": f"s{index}", "formula": self.name(), **self.maybe(description=self.name())}
        return step | {"values": self.some(self.quantity), "result": self.quantity()}

    def value(self, type, nullable=False):
        if nullable and self.random() < 0.3:
            return None
        match type["kind"]:
            case "boolean":
                return self.flag()
            case "int64":
                return self.choice([0, 2**53 + 1, -(2**63), 2**63 - 1, self.getrandbits(64) - 2**63])
            case "float64":
                return self.number()
            case "decimal":
                digits = self.choice([0, 1500, self.getrandbits(64)])
                return Decimal(f"{self.choice('+-')}{digits}E{self.randint(-12, 6)}")
            case "string":
                return self.text()
            case "date":
                return date.fromordinal(self.randint(1, date.max.toordinal()))
            case "time":
                return self.clock()
            case "datetime":
                offset = timedelta(minutes=self.choice([0, 540, -210, -30, 345]))
                return datetime.combine(self.value({"kind": "date"}), self.clock(), timezone(offset))
            case "duration":
                size = self.choice([0, 500_000, 5400 * 10**6, self.getrandbits(55)])
                return timedelta(microseconds=size * self.choice([1, -1]))
            case "enum":
                return self.choice(type["values"])
            case "artifact":
                return self.choice(self.artifacts) if self.artifacts else self.digest()
            case "evidence":
                url = "https://example.com/code"
                return {
                    "source": self.name(),
                    **self.maybe(locator=self.name(), excerpt=self.name(), url=url),
                }
            case "trace":
                return {"steps": [self.step(index) for index in range(self.randrange(3))]}
            case "list":
                return self.some(lambda: self.value(type["item"], type.get("itemNullable")))
            case "table":
                return self.some(lambda: self.value(type | {"kind": "record"}) | {"row": self.key()})
            case "record":
                return {
                    field["fieldKey"]: self.value(field["type"], field["nullable"])
                    for field in self.records[type["recordKey"]]["fields"]
                    if field["required"] or self.flag()
                }

    def port(self, kind=None):
        return {"portKey": self.key(), **self.slot(kind), **self.maybe(description=self.text())}

    def input(self, kind=None):
        return self.port(kind) | self.maybe(nullable=self.flag(), required=self.flag())

    def constrained(self, port):
        values = self.some(lambda: self.value(port["type"]), 4, least=1)
        canonical = [oracle.canonical_value(value, port["type"], self.records) for value in values]
        distinct = list({oracle.jcs(value): value for value in canonical}.values())
        return port | self.maybe(constraints={"version": 1, "allowedValues": distinct})

    def pin(self):
        key, version = self.choice(["steel", "steel_2", "steel2"]), self.choice(["1.9.0", "1.10.0"])
        self.pins.append({"packageKey": key, "packageVersion": version, "packageDigest": self.digest()})
        return self.pins[-1]

    def node(self):
        kind = self.choice(["function", "projectFunction", "component"])
        if kind == "projectFunction":
            return {"target": {"kind": kind, "functionKey": self.key(), "versionRef": self.digest()}}
        target = {"kind": kind, "publisher": self.key(), **self.pin(), "releaseByteDigest": self.digest()}
        if kind == "function":
            function = {"functionKey": self.key(), "functionVersion": "4.0.0"}
            return {"target": target | function | {"descriptorDigest": self.digest()}}
        component = {"componentKey": self.key(), "componentContractVersion": self.randint(1, 9)}
        return {"target": target | component, **self.maybe(settings=self.settings())}

    def subflow(self):
        project = {"kind": "project", "workspaceKey": self.key(), "projectKey": self.key()}
        scope = project if self.flag() else {"kind": "dependency", **self.pin()}
        digests = {"revisionRef": self.digest(), "semanticDigest": self.digest()}
        return {"target": {"kind": "flow", "scope": scope, "flowKey": self.key(), **digests}}

    def position(self):
        return {"x": self.number(), "y": self.number()}

    def passthrough(self, inputs):
        """A Flow whose results are its inputs, which runs with no Function."""
        results = [
            {name: port[name] for name in ("type", "unit", "nullable") if name in port}
            | {
                "portKey": f"out_{port['portKey']}",
                "source": {"kind": "flowInput", "portKey": port["portKey"]},
            }
            for port in inputs
            if port.get("required", True)
        ]
        records = {"typeDefinitions": {"records": list(self.records.values())}}
        return {
            "schemaVersion": 1,
            "flowKey": self.key(),
            "label": self.name(),
            "description": self.text(),
            **(records if self.records else self.maybe(**records)),
            "inputs": inputs,
            "results": results,
            "nodes": [],
            "groups": [],
            "externalSubflows": [],
            "presentation": {"nodes": {}},
            "dependencies": [],
            "authoring": {"mode": "pxflowNative"},
        }

    def document(self):
        self.some(self.define_record, 2)
        document = self.passthrough(self.some(lambda: self.constrained(self.input()), 4))
        sources = [{"kind": "flowInput", "portKey": port["portKey"]} for port in document["inputs"]]
        for _ in range(self.randrange(6)):
            key, bound = self.key(), self.sample(sources, self.randint(0, min(3, len(sources))))
            bindings = {"inputBindings": {self.key(): source for source in bound}}
            if self.random() < 0.75:
                document["nodes"].append({"nodeKey": key, **self.node(), **bindings})
                sources.append({"kind": "nodeResult", "nodeKey": key, "portKey": self.key()})
            else:
                document["externalSubflows"].append({"subflowKey": key, **self.subflow(), **bindings})
                sources.append({"kind": "subflowResult", "subflowKey": key, "portKey": self.key()})
            if self.flag():
                document["results"].append(self.port() | {"source": sources[-1]})
        self.shuffle(document["nodes"])

        nodes = [node["nodeKey"] for node in document["nodes"]]
        for members in filter(None, (nodes[:3], nodes[3:])):
            document["groups"].append({"groupKey": self.key(), "label": self.name(), "members": members})
        document["presentation"]["nodes"] = {key: self.position() for key in nodes if self.flag()}
        document["dependencies"] = self.pins + self.pins[: self.randrange(2)]
        document["authoring"]["mode"] = self.choice(["sdkLinked", "pxflowNative", "readOnly"])
        if self.flag():
            results = [port["portKey"] for port in document["results"]]
            document["schemaVersion"] = 2
            document["presentation"]["viewers"] = {
                key: {
                    "renderer": {"key": "core.result", "version": 1},
                    "results": self.sample(results, self.randint(1, len(results))),
                    "position": self.position(),
                }
                for key in self.some(self.key, min(3, len(results)))
            }
        return document

    def shuffled(self, value, name=None):
        """The same meaning, with every object and set in another order."""
        if isinstance(value, dict):
            return {name: self.shuffled(value[name], name) for name in self.sample(list(value), len(value))}
        if isinstance(value, list):
            is_set = name in ("members", "dependencies", "allowedValues")
            return [self.shuffled(item) for item in (self.sample(value, len(value)) if is_set else value)]
        return value

    def spelled(self, value):
        indent = self.choice([None, 1, "\t"])
        return json.dumps(self.shuffled(value), ensure_ascii=self.flag(), indent=indent).encode()


def places(value):
    """Every (container, name or index) in a JSON value."""
    if isinstance(value, dict | list):
        for step in value if isinstance(value, dict) else range(len(value)):
            yield value, step
            yield from places(value[step])


@pytest.fixture(scope="module")
def documents():
    return [Maker(seed).document() for seed in range(300)]


@pytest.fixture(scope="module")
def validators():
    schemas = {n: json.loads((SCHEMAS / f"pxflow-direct.v{n}.schema.json").read_bytes()) for n in (1, 2)}
    return {version: jsonschema.Draft202012Validator(schema) for version, schema in schemas.items()}


@pytest.mark.parametrize(
    ("bits", "text"),
    [
        (0x8000000000000000, "0"),
        (0x0000000000000001, "5e-324"),
        (0xFFEFFFFFFFFFFFFF, "-1.7976931348623157e+308"),
        (0x4340000000000000, "9007199254740992"),
        (0x4430000000000000, "295147905179352830000"),
        (0x44B52D02C7E14AF5, "9.999999999999997e+22"),
        (0x44B52D02C7E14AF6, "1e+23"),
        (0x444B1AE4D6E2EF4F, "999999999999999900000"),
        (0x444B1AE4D6E2EF50, "1e+21"),
        (0x3EB0C6F7A0B5ED8C, "9.999999999999997e-7"),
        (0x3EB0C6F7A0B5ED8D, "0.000001"),
        (0x41B3DE4355555554, "333333333.33333325"),
        (0xBECBF647612F3696, "-0.0000033333333333333333"),
        (0x43143FF3C1CB0959, "1424953923781206.2"),
    ],
)
def test_oracle_writes_the_sample_numbers_of_rfc_8785(bits, text):
    assert oracle.number(double(bits)) == text


def test_oracle_sorts_names_by_utf16_code_units():
    names = ["\r", "1", "\x80", "ö", "€", "😀", "\ufb33"]
    assert list(json.loads(oracle.jcs(dict.fromkeys(reversed(names))))) == names


def test_oracle_escapes_only_what_json_must():
    value = {"b": [None, True, 4.50, 2e-3], "a": '€\x0f\n"\\/\x7f'}
    assert oracle.jcs(value).decode() == '{"a":"€\\u000f\\n\\"\\\\/\x7f","b":[null,true,4.5,0.002]}'


@pytest.mark.parametrize("value", [math.nan, math.inf, 2**53 + 1, "\ud800"], ids=ascii)
def test_oracle_refuses_what_rfc_8785_cannot_hold(value):
    with pytest.raises(ValueError):
        oracle.jcs(value)


def test_generated_documents_use_every_kind(documents):
    found = {holder[step] for holder, step in places(documents) if step in ("kind", "schemaVersion")}
    targets = {"function", "projectFunction", "component", "flow", "project", "dependency"}
    assert found == {1, 2, *KINDS, *targets, "flowInput", "nodeResult", "subflowResult"}


def test_any_spelling_of_a_document_gives_the_oracles_bytes_and_digests(documents):
    for seed, document in enumerate(documents):
        loaded = px.loads(Maker(seed).spelled(document))
        assert px.dumps(loaded).decode() == oracle.canonical_bytes(document).decode(), seed
        assert loaded.revision_ref == oracle.revision_ref(document), seed
        assert loaded.semantic_digest == oracle.semantic_digest(document), seed


def test_canonical_bytes_are_read_and_written_unchanged(documents):
    for seed, document in enumerate(documents):
        data = oracle.canonical_bytes(document)
        loaded = px.loads(data)
        assert px.dumps(loaded) == data, seed
        assert loaded.semantic_digest == oracle.semantic_digest(document), seed


def test_doubles_are_written_as_the_oracle_writes_them():
    maker = Maker(0)
    edges = [2.0**power for power in range(-1074, 1024)] + [float(f"1e{power}") for power in range(-30, 30)]
    # Quarters near 2^50 lie halfway between two shortest spellings.
    ties = [2.0**50 + maker.getrandbits(48) + 0.25 for _ in range(200)]
    document = maker.passthrough([])
    while not (node := maker.node()).get("settings"):
        pass
    node["settings"] = {"numbers": edges + ties + [maker.number() for _ in range(10_000)]}
    document |= {"nodes": [node | {"nodeKey": "n", "inputBindings": {}}], "dependencies": maker.pins}
    loaded = px.loads(json.dumps(document).encode())
    assert px.dumps(loaded).splitlines() == oracle.canonical_bytes(document).splitlines()
    assert loaded.semantic_digest == oracle.semantic_digest(document)
    assert px.loads(px.dumps(loaded)) == loaded


def test_documents_satisfy_the_schema_of_their_own_version_only(documents, validators):
    for document in documents[:60]:
        written = px.loads(json.dumps(document).encode()).to_dict()
        validators[document["schemaVersion"]].validate(written)
        assert not validators[3 - document["schemaVersion"]].is_valid(written)


def test_what_the_schema_refuses_the_product_refuses(documents, validators):
    maker, refused = Maker(0), 0
    for original in documents * 5:
        document = json.loads(json.dumps(original))
        holder, step = maker.choice(list(places(document)))
        change = maker.choice(["remove", "add", "replace", "replace"])
        if change == "remove":
            del holder[step]
        elif change == "add" and isinstance(holder, dict):
            holder[maker.choice(["extra", "Bad-Key", "unit", "portKey", "values", "viewers"])] = "m"
        else:
            holder[step] = maker.choice([None, True, 0, -1, 1.5, "", "Bad-Key", "a" * 129, [], {}, [None]])
        try:
            px.loads(json.dumps(document).encode())
        except px.Error:
            refused += 1
        else:
            validators[original["schemaVersion"]].validate(document)
    assert refused > 750


@pytest.mark.parametrize("seed", range(8))
def test_input_digest_and_results_match_the_oracle_for_all_sixteen_kinds(home, client, seed):
    maker = Maker(seed)
    client.create_project()
    for _ in range(3):
        _, stored = home.http("POST", f"{project_path(client)}/artifacts", maker.randbytes(9))
        maker.artifacts.append(stored["artifactRef"])
    maker.some(maker.define_record, least=2)
    required = [maker.input(kind) | {"required": True} for kind in KINDS]
    document = maker.passthrough(required + maker.some(maker.input, 6))
    loaded = px.loads(maker.spelled(document))
    for _ in range(8):
        values = {
            port["portKey"]: maker.value(port["type"], port.get("nullable"))
            for port in document["inputs"]
            if port.get("required", True) or maker.flag()
        }
        run = client.run(loaded, **maker.shuffled(values))
        outputs = {f"out_{key}": value for key, value in values.items()}
        expected = oracle.typed_values(document["results"], outputs, maker.records)
        assert oracle.jcs(as_doubles(run.wait(PATIENCE).to_dict()["results"])) == oracle.jcs(expected)
        assert run.to_dict()["inputDigest"] == oracle.input_digest(document, values)
        assert run.to_dict()["flowRevisionRef"] == oracle.revision_ref(document)


def as_doubles(value):
    """Python reads a whole double as an `int`, which the oracle would hold to the rule for integers."""
    return json.loads(json.dumps(value), parse_int=float)


@pytest.mark.parametrize(
    ("kind", "first", "second", "same"),
    [
        ("int64", 2**53, 2**53 + 1, False),
        ("float64", 24, 24.0, True),
        ("float64", 0.0, -0.0, True),
        ("decimal", Decimal("1.50"), Decimal("15E-1"), True),
        ("decimal", Decimal("0.1"), Decimal("0.10000000000000000001"), False),
        ("string", "é", "e\u0301", False),
        ("datetime", "2026-08-02T00:00:00+00:00", "2026-08-02T00:00:00.000Z", True),
        ("datetime", "2026-08-02T09:00:00+09:00", "2026-08-02T00:00:00Z", False),
        ("duration", timedelta(minutes=90), "PT5400S", True),
    ],
)
def test_inputs_share_a_digest_only_if_their_canonical_values_are_equal(client, kind, first, second, same):
    document = Maker(0).passthrough([{"portKey": "x", "type": {"kind": kind}}])
    loaded = px.loads(json.dumps(document).encode())
    digests = {client.run(loaded, x=value).to_dict()["inputDigest"] for value in (first, second)}
    assert (len(digests) == 1) == same


def test_version_ref_covers_the_descriptor_and_the_captured_source():
    def declare(label, factor, note):
        @px.function(key="scale", label=label, description=note)
        def scale(span: Annotated[float, px.input(unit="m")]) -> float:
            return span * factor + len(note)

        flow = px.Flow("scaling", label="Scaling")
        span = flow.input("span", float, description="Span", unit="m")
        flow.result("scaled", flow.node("scale", scale, inputs={"span": span}).results.result)
        return flow

    maker, found = Maker(0), set()
    for index in range(40):
        flow = declare(maker.name(), maker.number(), f"{maker.text()}{index}")
        (function,) = json.loads(flow._draft())["functions"]
        (node,) = json.loads(px.dumps(flow))["nodes"]
        assert node["target"]["versionRef"] == oracle.version_ref(function["descriptor"], function["source"])
        found.add(node["target"]["versionRef"])
    assert len(found) == 40
