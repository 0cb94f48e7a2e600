"""Hand-written modules that break the interface or aim at the host's memory. Each is refused or stopped."""

import json
import struct
from pathlib import Path

import pytest
from guests import GUESTS, build_variables, wasm
from support import codes, values
from wasmtime import wat2wasm

FLOAT = {"kind": "float64"}


def escaped(data):
    return "".join(f"\\{byte:02x}" for byte in data)


def description(kind=FLOAT, **more):
    component = {"componentKey": "probe", "componentContractVersion": 1, "classification": "flow-node"}
    ports = {
        "label": "Probe",
        "description": "A probe.",
        "inputs": [],
        "results": [{"portKey": "out", "type": kind}],
    }
    return json.dumps({"components": [component | ports | more]}).encode()


def module(execute="", *, head="", tail="", described=None, returns=b'{"out": 1}', data=b"", describe=""):
    """Writes a body whose `execute` runs some instructions, then returns `returns` and `data`."""
    described = description() if described is None else described
    pointers = struct.pack("<7I", 1024, len(described), 0, 8192, len(returns), 16384, len(data))
    segments = [(0, pointers), (1024, described), (8192, returns), (16384, data)]
    text = f"""(module {head}
      (memory (export "memory") 16)
      {" ".join(f'(data (i32.const {at}) "{escaped(content)}")' for at, content in segments)}
      (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) (i32.const 32768))
      (func (export "describe") (result i32) {describe} (i32.const 0))
      (func (export "execute") (param i32 i32 i32 i32 i32 i32 i32 i32) (result i32) {execute} (i32.const 8))
      {tail})"""
    Path("probe.wasm").write_bytes(wat2wasm(text))
    return "probe.wasm"


def fault(home, file):
    return home.json("component", "run", file, exits=1)["diagnostics"][0]


def test_a_module_needs_only_the_canonical_names(home):
    assert values(home.json("component", "run", module())) == {"out": 1}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not WebAssembly"),
        (b"(module)", "not WebAssembly"),
        (b"\x7fELF" + bytes(100), "not WebAssembly"),
        (b"\0asm\1\0\0\0\xff\xff", "not a valid module"),
        (b"\0asm\x0d\0\1\0\xff\xff", "not a valid component"),
        (wat2wasm('(module (memory (export "memory") 1) (func (export "_start")))'), "world"),
        (wat2wasm("(component)"), "world"),
    ],
    ids=["empty", "text", "native", "broken_module", "broken_component", "command", "empty_component"],
)
def test_a_file_that_is_no_body_is_refused_with_the_cause(home, content, cause):
    Path("file.wasm").write_bytes(content)
    refused = fault(home, "file.wasm")
    assert refused["code"] == "PX_COMPONENT_CONTRACT_MISMATCH"
    assert cause in refused["message"]


def test_precompiled_code_is_never_taken(home, cache):
    home.pxlab("component", "describe", module())
    compiled = min((Path(cache) / "components").iterdir(), key=lambda path: path.stat().st_size)
    assert "not WebAssembly" in fault(home, compiled)["message"]
    assert compiled.parent.stat().st_mode & 0o077 == 0


def test_an_unknown_import_is_named(home):
    assert "launch" in fault(home, module(head='(import "env" "launch" (func))'))["message"]


def test_importing_sockets_is_refused(home):
    done = home.pxlab("package", "build", GUESTS / "sockets", "--out", "x", env=build_variables(), exits=1)
    assert "PX_CAPABILITY_DENIED" in done.stderr
    assert "wasi:sockets" in done.stderr


def test_importing_http_without_declaring_a_host_is_refused(home):
    code = wasm(GUESTS / "wasi_http").read_bytes()
    Path("silent.wasm").write_bytes(code.replace(b"http:127.0.0.1:65535", b"secret:a_long_name_x"))
    refused = fault(home, "silent.wasm")
    assert refused["code"] == "PX_CAPABILITY_DENIED"
    assert "wasi:http" in refused["message"]


@pytest.mark.parametrize(
    "described", [b"", b"\xff", b"[]", b'{"components": []}', description({"kind": "x"})]
)
def test_a_wrong_description_is_refused(home, described):
    assert "probe.wasm" in home.pxlab("component", "describe", module(described=described), exits=1).stderr


def test_describing_has_limits_too(home):
    greedy = module(describe="(drop (memory.grow (i32.const 60000)))")
    assert fault(home, greedy)["code"] == "PX_RESOURCE_LIMIT"


def test_a_module_that_is_too_costly_to_compile_is_refused(home):
    """The compiler keeps a value for each local in each block, which here comes to gigabytes."""
    blocks = "(block (br_if 0 (local.get 0)))" * 20_000
    writes = "".join(f"(local.set {number} (local.get 0))" for number in range(1, 45_000))
    refused = fault(home, module(tail=f"(func (param i32) (local {'i32 ' * 45_000}) {blocks} {writes})"))
    assert (refused["code"], refused["params"]["limit"]) == ("PX_RESOURCE_LIMIT", "compile")


def test_memories_are_added_up(home):
    grow = " ".join(f"(drop (memory.grow {index} (i32.const 6400)))" for index in range(3))
    refused = fault(home, module(grow, tail="(memory 1) (memory 1)"))
    assert (refused["code"], refused["params"]["limit"]) == ("PX_RESOURCE_LIMIT", "memory_mb")


@pytest.mark.parametrize(
    "tail", ["(memory 1)" * 50, "(table 1 funcref)" * 50, "(table 10000000 funcref)"], ids=len
)
def test_too_many_memories_or_too_large_tables_are_refused(home, tail):
    assert fault(home, module(tail=tail))["code"] in ("PX_COMPONENT_CONTRACT_MISMATCH", "PX_RESOURCE_LIMIT")


def test_a_table_cannot_grow_without_end(home):
    grow = (
        "(if (i32.lt_s (table.grow (ref.null func) (i32.const 1000000000)) (i32.const 0)) (then unreachable))"
    )
    assert fault(home, module(grow, tail="(table 1 funcref)"))["code"] == "PX_RESOURCE_LIMIT"


def test_a_growth_that_fails_is_not_counted_as_memory_in_use(home):
    grow = "(drop (memory.grow 1 (i32.const 10000)))" * 2
    assert values(home.json("component", "run", module(grow, tail="(memory 1 1)"))) == {"out": 1}


def test_lists_that_alias_one_buffer_are_not_all_copied(home):
    head = '(import "pipelinexlab:guest/abort@0.1.0" "fail" (func $fail (param i32 i32 i32 i32 i32 i32 i32)))'
    whole_memory_thrice = "(i32.const 0) (i32.const 1000000) " * 3
    clear = "(memory.fill (i32.const 0) (i32.const 65) (i32.const 1000000))"
    refused = fault(home, module(f"{clear} (call $fail {whole_memory_thrice} (i32.const 0))", head=head))
    assert (refused["code"], refused["params"]["limit"]) == ("PX_RESOURCE_LIMIT", "payload")


def test_a_result_that_points_outside_memory_fails(home):
    outside = "(i32.store (i32.const 16) (i32.const 0x7fffffff))"
    assert fault(home, module(outside))["code"] in ("PX_COMPONENT_FAILED", "PX_RESOURCE_LIMIT")


@pytest.mark.parametrize(
    "returns",
    [b"", b"\xff", b"[]", b"{}", b'{"out": "1"}', b'{"out": 1, "out": 2}', b'{"out": 1e999}'],
    ids=len,
)
def test_malformed_results_fail(home, returns):
    assert fault(home, module(returns=returns))["code"] == "PX_COMPONENT_FAILED"


def by_column(home, rows, column, data, **options):
    described = home.json("component", "describe", wasm(GUESTS / "rust"))["components"]
    [table] = [each for each in described if each["componentKey"] == "make_table"]
    columns = {"id": [1, 2], "name": ["a", "b"], "force": column}
    returns = json.dumps({"out": {"rows": rows, "columns": columns}}).encode()
    return home.json(
        "component",
        "run",
        module(
            described=description(table["results"][0]["type"], typeDefinitions=table["typeDefinitions"]),
            returns=returns,
            data=data,
        ),
        **options,
    )


def test_a_table_may_be_returned_by_column(home):
    rows = values(by_column(home, 2, {"f64": 1}, b"x" + struct.pack("<2d", 1.5, 2.5)))["out"]
    assert [row["force"] for row in rows] == [1.5, 2.5]


@pytest.mark.parametrize(
    ("rows", "column", "data"),
    [
        (2, {"f64": 0}, bytes(15)),
        (2, {"f64": 2**64 - 8}, bytes(16)),
        (2, {"f64": 0}, b"\xff" * 16),
        (2**61, {"f64": 0}, bytes(16)),
        (2, [1.0], b""),
    ],
    ids=["short", "wrapping_offset", "nan", "too_many_rows", "uneven"],
)
def test_malformed_columns_fail(home, rows, column, data):
    assert codes(by_column(home, rows, column, data, exits=1))[0] == "PX_COMPONENT_FAILED"
