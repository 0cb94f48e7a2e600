"""What a `.pxflow` may hold, how one is refused, and what opens read-only."""

import json
from pathlib import Path

import oracle
import pytest
import support

from pipelinexlab import px

ROOT = Path(__file__).parent.parent
FLOWS = ROOT / "fixtures" / "flows"
V1, V2 = ((FLOWS / name).read_bytes() for name in ("v1.pxflow", "v2.pxflow"))
GONE = object()
INVALID, UNKNOWN, VERSION = "PX_SCHEMA_INVALID", "PX_SCHEMA_UNKNOWN_FIELD", "PX_SCHEMA_UNSUPPORTED_VERSION"
LEGACY, LIMIT = "PX_DOCUMENT_LEGACY_FORMAT", "PX_RESOURCE_LIMIT"
RECORD, VIEWER = "/typeDefinitions/records/0", "/presentation/viewers/main"
ALLOWED = "/inputs/2/constraints/allowedValues"
NO_INPUT = {"kind": "flowInput", "portKey": "absent"}
NO_NODE = {"kind": "nodeResult", "nodeKey": "absent", "portKey": "moment"}
READ_ONLY = [
    ("future_v3.pxflow", VERSION, "/schemaVersion", None),
    ("future_renderer.pxflow", VERSION, f"{VIEWER}/renderer/version", None),
    ("legacy_yaml.pxflow", LEGACY, "", "yaml"),
    ("legacy_manifest.pxflow", LEGACY, "", "manifest"),
]


def edited(data, changes):
    """The document with a new value, or GONE, at each JSON Pointer."""
    document = json.loads(data)
    for path, value in changes.items():
        *parents, last = (int(step) if step.isdigit() else step for step in path.split("/")[1:])
        holder = document
        for step in parents:
            holder = holder[step]
        if value is GONE:
            del holder[last]
        elif last == len(holder):
            holder.append(value)
        else:
            holder[last] = value
    return json.dumps(document).encode()


def refusal(data):
    error = support.refusal(px.loads, data)
    assert error.original_bytes == data
    return error


def faults(data):
    return support.faults(refusal(data))


def codes(data):
    return support.codes(refusal(data))


def members(value, path=""):
    """The path and value of everything in a document, except what Components own."""
    yield path, value
    if isinstance(value, dict | list) and not path.endswith("/settings"):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from members(item, f"{path}/{step}")


def with_setting(text):
    return V1.replace(b'"scale": 0.5', b'"scale": ' + text.encode())


@pytest.mark.parametrize("data", [V1, V2], ids=["v1", "v2"])
def test_a_canonical_file_keeps_its_bytes_and_its_version(data):
    document = px.loads(data)
    assert px.dumps(document) == data == oracle.canonical_bytes(json.loads(data))
    assert document.to_dict() == json.loads(data)
    assert document.revision_ref == oracle.byte_digest(data)


def test_the_manuals_example_is_a_valid_document():
    example = support.code_blocks("docs/formats.md", "json")[0]
    assert px.loads(example.encode()).to_dict() == json.loads(example)


def test_to_dict_is_a_copy():
    document = px.loads(V1)
    document.to_dict()["nodes"].clear()
    assert px.dumps(document) == V1


def test_v1_refuses_viewers_and_v2_requires_them():
    assert faults(edited(V1, {"/presentation/viewers": {}})) == [(UNKNOWN, "/presentation/viewers")]
    assert faults(edited(V2, {"/presentation/viewers": GONE})) == [(INVALID, "/presentation/viewers")]


def test_v2_with_no_viewers_stays_v2():
    data = edited(V2, {"/presentation/viewers": {}})
    assert px.loads(data).to_dict() == json.loads(data)


def test_records_need_no_definition_where_there_is_no_closure():
    data = edited(V1, {"/typeDefinitions": GONE})
    assert px.loads(data).to_dict() == json.loads(data)


@pytest.mark.parametrize("name", sorted(set(json.loads(V1)) - {"schemaVersion", "typeDefinitions"}))
def test_no_core_member_has_a_default(name):
    assert faults(edited(V1, {f"/{name}": GONE})) == [(INVALID, f"/{name}")]


@pytest.mark.parametrize("data", [V1, V2], ids=["v1", "v2"])
def test_every_object_is_closed(data):
    maps = ("/settings", "/inputBindings", "/presentation/nodes", "/viewers")
    for path, value in members(json.loads(data)):
        if isinstance(value, dict) and not path.endswith(maps):
            assert faults(edited(data, {f"{path}/extra": 1})) == [(UNKNOWN, f"{path}/extra")]


def test_every_union_is_closed():
    for path, _ in members(json.loads(V1)):
        if path.endswith(("/kind", "/mode")):
            assert faults(edited(V1, {path: "other"})) == [(INVALID, path)]


@pytest.mark.parametrize("data", [V1, V2], ids=["v1", "v2"])
def test_null_never_stands_for_a_member(data):
    for path, _ in list(members(json.loads(data)))[1:]:
        assert path in [found for _, found in faults(edited(data, {path: None}))]


@pytest.mark.parametrize("key", ["", "Beam", "1a", "_a", "a_", "a__b", "a-b", "a b", "a\n", "é", "a" * 129])
def test_a_key_outside_the_grammar_is_refused_and_not_repaired(key):
    assert faults(edited(V1, {"/flowKey": key})) == [("PX_KEY_INVALID", "/flowKey")]


@pytest.mark.parametrize("key", ["a", "a_1", "a" * 128])
def test_a_key_inside_the_grammar_is_kept(key):
    assert px.loads(edited(V1, {"/flowKey": key})).key == key


@pytest.mark.parametrize(
    "text",
    ["latest", "a" * 64, "sha256:" + "A" * 64, "sha256:" + "a" * 63, "01890a5d-ac96-774b-bcce-b302099a8057"],
)
def test_every_reference_is_a_lowercase_sha256_digest(text):
    for path, value in members(json.loads(V1)):
        if isinstance(value, str) and value.startswith("sha256:"):
            assert faults(edited(V1, {path: text})) == [(INVALID, path)]


@pytest.mark.parametrize(
    ("array", "key"),
    [
        ("/inputs", "portKey"),
        ("/results", "portKey"),
        ("/nodes", "nodeKey"),
        ("/groups", "groupKey"),
        ("/externalSubflows", "subflowKey"),
        ("/typeDefinitions/records", "recordKey"),
        (f"{RECORD}/fields", "fieldKey"),
    ],
)
def test_keys_of_one_kind_are_unique(array, key):
    items = dict(members(json.loads(V1)))[array]
    path = f"{array}/{len(items)}"
    ((code, found),) = faults(edited(V1, {path: items[0]}))
    assert code == "PX_KEY_CONFLICT"
    assert found in (path, f"{path}/{key}")


BROKEN_V1 = [
    ("/nodes/0/settings", {}, UNKNOWN),
    ("/nodes/1/settings", {"scale": 1}, UNKNOWN),
    ("/nodes/2/settings", [], INVALID),
    ("/nodes/2/dynamicInputs", [], UNKNOWN),
    ("/nodes/2/target/componentContractVersion", 0, INVALID),
    ("/nodes/0/target/kind", "flow", INVALID),
    ("/nodes/0/inputBindings/span/kind", "literal", INVALID),
    ("/nodes/0/inputBindings/Span", {"kind": "flowInput", "portKey": "span"}, "PX_KEY_INVALID"),
    ("/nodes/0/inputBindings/span", NO_INPUT, "PX_PORT_NOT_FOUND"),
    ("/nodes/1/inputBindings/moment", NO_NODE, "PX_TARGET_NOT_FOUND"),
    ("/nodes/1/inputBindings/moment", NO_NODE | {"nodeKey": "bending"}, "PX_TARGET_NOT_FOUND"),
    (
        "/nodes/1/inputBindings/modulus",
        {"kind": "subflowResult", "subflowKey": "effect", "portKey": "moment"},
        "PX_TARGET_NOT_FOUND",
    ),
    ("/externalSubflows/0/inputBindings/span", NO_INPUT, "PX_PORT_NOT_FOUND"),
    ("/externalSubflows/0/target/revisionRef", GONE, INVALID),
    ("/results/0/source", NO_NODE, "PX_TARGET_NOT_FOUND"),
    ("/groups/0/members", [], "PX_GROUP_INVALID"),
    ("/groups/0/members/1", "absent", "PX_GROUP_INVALID"),
    ("/groups/0/members/1", "check", "PX_GROUP_INVALID"),
    ("/presentation/nodes/absent", {"x": 0, "y": 0}, "PX_TARGET_NOT_FOUND"),
    ("/presentation/nodes/check/x", "320", INVALID),
    ("/inputs/0/unit", "ton", "PX_UNIT_INCOMPATIBLE"),
    ("/inputs/1/type/recordKey", "absent", "PX_TARGET_NOT_FOUND"),
    ("/inputs/2/constraints/version", 2, INVALID),
    ("/inputs/2/constraints/regex", ".*", UNKNOWN),
    (ALLOWED, [], INVALID),
    (f"{ALLOWED}/1", "2", INVALID),
    (f"{ALLOWED}/1", "three", "PX_TYPE_INCOMPATIBLE"),
    (f"{ALLOWED}/1", str(2**63), "PX_TYPE_INCOMPATIBLE"),
    (f"{RECORD}/rowKeyField", "absent", INVALID),
    (f"{RECORD}/fields/1/type", {"kind": "record", "recordKey": "absent"}, "PX_TARGET_NOT_FOUND"),
    (f"{RECORD}/fields/1/type", {"kind": "record", "recordKey": "load_case"}, INVALID),
    (f"{RECORD}/fields/1/required", GONE, INVALID),
]
BROKEN_V2 = [
    (f"{VIEWER}/results", [], INVALID),
    (f"{VIEWER}/results/1", "length", "PX_KEY_CONFLICT"),
    (f"{VIEWER}/results/1", "span", "PX_PORT_NOT_FOUND"),
    (f"{VIEWER}/renderer/key", "https://example.com/viewer.js", INVALID),
    (f"{VIEWER}/runRef", "latest", UNKNOWN),
    (f"{VIEWER}/position", GONE, INVALID),
]


@pytest.mark.parametrize(
    ("version", "path", "value", "code"),
    [(1, *case) for case in BROKEN_V1] + [(2, *case) for case in BROKEN_V2],
)
def test_a_broken_rule_is_reported_at_its_place(version, path, value, code):
    found = faults(edited({1: V1, 2: V2}[version], {path: value}))
    assert any(found_code == code and found_path.startswith(path) for found_code, found_path in found), found


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"/results/0/unit": "kN"}, "PX_UNIT_INCOMPATIBLE"),
        ({"/results/0/unit": GONE}, "PX_UNIT_INCOMPATIBLE"),
        ({"/results/0/type/kind": "string", "/results/0/unit": GONE}, "PX_TYPE_INCOMPATIBLE"),
    ],
)
def test_a_result_must_fit_the_input_that_feeds_it(changes, code):
    assert faults(edited(V2, changes)) == [(code, "/results/0/source")]


@pytest.mark.parametrize(
    ("path", "node"),
    [("/nodes/0", "effect"), ("/nodes/0", "check"), ("/externalSubflows/0", "check")],
    ids=["itself", "two_nodes", "through_a_subflow"],
)
def test_a_cycle_is_refused(path, node):
    binding = {"kind": "nodeResult", "nodeKey": node, "portKey": "moment"}
    assert codes(edited(V1, {f"{path}/inputBindings/span": binding})) == ["PX_FLOW_CYCLE"]


SHAPE_FAULTS = {"/flowKey": "Beam", "/label": GONE, "/extra": 1, "/nodes/0/target/versionRef": "latest"}
REFERENCE_FAULTS = {
    "/results/0/source": NO_NODE,
    "/nodes/1/inputBindings/moment": NO_NODE,
    "/groups/0/members/0": "absent",
}


@pytest.mark.parametrize(
    "changes",
    [SHAPE_FAULTS, REFERENCE_FAULTS, SHAPE_FAULTS | REFERENCE_FAULTS],
    ids=["shapes", "references", "both"],
)
def test_all_faults_are_reported_at_once(changes):
    assert sorted(path for _, path in faults(edited(V1, changes))) == sorted(changes)


def test_at_most_200_faults_are_listed_and_a_note_says_so():
    *listed, note = refusal(edited(V1, {f"/extra{index}": 1 for index in range(500)})).diagnostics
    assert len(listed) == 200
    assert note["path"] == ""
    assert "more faults" in note["message"]


def test_a_path_escapes_slashes_and_tildes():
    assert faults(V1.replace(b"{", b'{"a/b~c": 1,', 1)) == [(UNKNOWN, "/a~1b~0c")]


@pytest.mark.parametrize(
    "changes",
    [
        {"/label": "Other"},
        {"/presentation/viewers/main/position/x": 641},
        {f"{VIEWER}/results": ["in_mm", "length"]},
        {"/results": json.loads(V2)["results"][::-1]},
    ],
)
def test_presentation_and_ordered_arrays_are_part_of_both_digests(changes):
    before, after = px.loads(V2), px.loads(edited(V2, changes))
    assert before.semantic_digest != after.semantic_digest
    assert before.revision_ref != after.revision_ref


@pytest.mark.parametrize(
    "data",
    [
        V1,
        b"\xef\xbb\xbf" + V1,
        V1.replace(b"\n", b"\r\n"),
        edited(V1, {"/groups/0/members": ["effect", "check"]}),
    ],
    ids=["canonical", "bom", "crlf", "one_line"],
)
def test_spelling_changes_only_the_byte_digest(home, tmp_path, data):
    (file := tmp_path / "flow.pxflow").write_bytes(data)
    report = home.json("inspect", file, exits=1)
    assert {fault["code"] for fault in report["diagnostics"]} == {"PX_PACKAGE_NOT_INSTALLED"}
    assert report["byteDigest"] == oracle.byte_digest(data)
    assert report["revisionRef"] == oracle.byte_digest(V1)
    assert report["semanticDigest"] == oracle.semantic_digest(json.loads(V1))
    assert px.dumps(px.loads(data)) == V1


@pytest.mark.parametrize(("name", "code", "path", "detected"), READ_ONLY)
def test_a_future_or_legacy_document_is_refused_with_its_bytes_kept(name, code, path, detected):
    (fault,) = refusal((FLOWS / name).read_bytes()).diagnostics
    assert (fault["code"], fault["path"], fault["params"].get("detectedFormat")) == (code, path, detected)


@pytest.mark.parametrize(("name", "code", "path", "detected"), READ_ONLY)
def test_a_future_or_legacy_file_can_be_inspected_but_not_run(home, tmp_path, name, code, path, detected):
    data = (FLOWS / name).read_bytes()
    (file := tmp_path / name).write_bytes(data)

    report = home.json("inspect", file, exits=1)
    assert (report["readOnly"], report.get("detectedFormat")) == (True, detected)
    assert (report["byteDigest"], report["semanticDigest"]) == (oracle.byte_digest(data), None)
    assert support.faults(report) == [(code, path)]

    outcome = home.json("run", file, "-i", "span=24", exits=1)
    assert (outcome["runRef"], support.codes(outcome)) == (None, [code])
    assert file.read_bytes() == data


def test_a_supported_file_runs_and_is_left_unchanged(home, tmp_path):
    data = V2.replace(b"\n", b"\r\n")
    (file := tmp_path / "echo.pxflow").write_bytes(data)
    assert support.values(home.json("run", file, "-i", "span=24")) == {"length": 24, "in_mm": 24000}
    assert file.read_bytes() == data


@pytest.mark.parametrize("version", [0, 3, -1, 1.5, "1", True, None, GONE])
def test_the_version_is_judged_before_any_other_member(version):
    data = edited(V1, {"/schemaVersion": version, "/stages": [], "/label": GONE})
    assert faults(data) == [(VERSION, "/schemaVersion")]


def test_a_future_renderer_is_not_told_to_drop_its_members():
    data = edited(V2, {f"{VIEWER}/renderer/version": 2, f"{VIEWER}/camera": {}})
    assert faults(data) == [(VERSION, f"{VIEWER}/renderer/version")]


@pytest.mark.parametrize(
    ("data", "legacy"),
    [
        (b"schemaVersion: 1", True),
        (b"  \r\n\r\nschemaVersion: 12\r\nname: a\r\n", True),
        (b'{"schemaVersion": 1, "manifest": null}', True),
        (b"name: a\nschemaVersion: 1\n", False),
        (b"# note\nschemaVersion: 1\n", False),
        (b"schemaVersion: 1.0\n", False),
        (b"schemaVersion: '1'\n", False),
        (b"schemaVersion:\n", False),
        (b"schemaVersion: 1\n\xff", False),
        (b'[{"manifest": {}}]', False),
        (b'{"schemaVersion": 1, "inner": {"manifest": {}}}', False),
    ],
)
def test_only_the_two_legacy_forms_are_called_legacy(data, legacy):
    assert (LEGACY in codes(data)) == legacy


@pytest.mark.parametrize(
    "data",
    [b"", b"[]", b"null", V1[:-10], V1 + b"{}", b"// note\n" + V1, V1.decode().encode("utf-16")],
    ids=["empty", "array", "null", "cut_short", "two_values", "comment", "utf16"],
)
def test_only_one_json_object_in_utf8_is_a_document(data):
    assert codes(data) == [INVALID]


@pytest.mark.parametrize(
    "data",
    [
        V1.replace(b"{", b'{"flowKey": "beam_check",', 1),
        V1.replace(b"{", b'{"flow\\u004bey": "other",', 1),
        with_setting('{"a": 1, "a": 1}'),
    ],
    ids=["same_value", "escaped", "in_settings"],
)
def test_a_repeated_member_is_refused(data):
    assert codes(data) == [INVALID]


@pytest.mark.parametrize("text", ["NaN", "Infinity", "1e999", '"\\ud800"'])
def test_what_rfc_8785_cannot_write_is_refused(text):
    assert codes(with_setting(text)) == [INVALID]


@pytest.mark.parametrize("integer", [2**53 + 1, -(2**53) - 1, 2**63 - 1, 2**64 + 1, -(2**63) - 1, 10**30 + 1])
def test_an_integer_that_would_be_rounded_is_refused(integer):
    assert codes(with_setting(str(integer))) == [INVALID]


@pytest.mark.parametrize("integer", [2**53, 2**53 + 2, 1152921504606847000, 10**20])
def test_an_integer_that_is_written_as_it_stands_is_kept(integer):
    assert px.dumps(px.loads(with_setting(str(integer)))) == with_setting(str(integer))


def test_a_type_nests_32_containers_and_no_more():
    def nested(depth):
        type = {"kind": "int64"}
        for _ in range(depth):
            type = {"kind": "list", "item": type}
        return edited(V1, {"/inputs/3": {"portKey": "deep", "type": type}})

    px.loads(nested(32))
    assert codes(nested(33)) == [LIMIT]


def test_json_nests_127_deep_and_no_deeper():
    def nested(depth):
        # The document, `nodes`, the Node and `settings` are four levels.
        return with_setting("[" * (depth - 4) + "]" * (depth - 4))

    assert px.dumps(px.loads(nested(127))) == oracle.canonical_bytes(json.loads(nested(127)))
    assert codes(nested(128)) == codes(nested(100_000)) == [LIMIT]


def test_a_collection_holds_100_000_items_and_no_more():
    values = [str(index) for index in range(100_001)]
    px.loads(edited(V1, {ALLOWED: values[1:]}))
    assert faults(edited(V1, {ALLOWED: values})) == [(LIMIT, ALLOWED)]


def test_the_collection_limit_also_holds_in_settings():
    px.loads(with_setting(str([0] * 100_000)))
    assert faults(with_setting(str([0] * 100_001))) == [(LIMIT, "/nodes/2/settings/scale")]


def test_a_document_over_128_mib_is_refused():
    assert codes(V1.ljust(128 * 2**20 + 1)) == [LIMIT]
