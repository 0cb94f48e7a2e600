"""Writing a Project's Functions by commands, and finding them again."""

import pytest
from editing_support import (
    LOAD_EFFECT,
    add_input,
    add_node,
    build_girder,
    change,
    command,
    connect,
    connected_report,
    girder_commands,
    given,
    outcomes,
    run_head,
    shown,
    write_function,
)
from server_support import operator
from support import double, flow_of, refusal

from pipelinexlab import px

HEAVIER = LOAD_EFFECT.replace("/ 8", "/ 4")


@pytest.fixture
def target(client):
    return build_girder(client)


def test_a_new_version_moves_every_node_flow_and_report_together(client, target):
    change(client, "other", *girder_commands(target, "other"))
    connected_report(client)
    plan = client.plan_function_source_change("load_effect", HEAVIER)
    assert outcomes(plan) == {"girder": None, "other": None, "review": None}
    assert [one["through"] for one in plan.affected] == [["effect"], ["effect"], ["check"]]
    assert "+    return Effects(moment=load * span**2 / 4)" in repr(plan)
    assert run_head(client, span=24.0) == 2520
    client.apply_function_change(plan)
    assert run_head(client, span=24.0) == run_head(client, "other", span=24.0) == shown(client) == 5040
    described = client.describe_function("load_effect")
    assert (described.source, len(described.versions), len(described.usages)) == (HEAVIER, 2, 2)
    assert client.describe_function("load_effect", target["versionRef"]).source == LOAD_EFFECT


def test_a_version_that_breaks_a_flow_is_refused_unless_the_same_change_mends_it(client, target):
    required = LOAD_EFFECT.replace(" = 35.0", "")
    error = refusal(client.plan_function_source_change, "load_effect", required)
    assert (error.code, error.diagnostics[0].params["flowKey"]) == ("PX_REQUIRED_INPUT_UNBOUND", "girder")
    assert client.describe_function("load_effect").target == target
    mend = [add_input("w", unit="kN/m"), connect("effect", "load", given("w"))]
    write_function(client, "load_effect", required, flow_changes={"girder": mend})
    assert run_head(client, span=24.0, w=10.0) == 720


def test_a_branch_moves_only_the_node_that_is_named(client, target):
    change(client, "girder", add_node("second", target, span=given("span")))
    base, source = client.describe_function("load_effect"), HEAVIER.replace('"load_effect"', '"heavy"')
    branched = client.plan_function_source_change("heavy", source, base=base).targets["heavy"]
    move = command("ReplaceNodeTarget", nodeKey="effect", target=branched, precondition=target)
    write_function(client, "heavy", source, base=base, flow_changes={"girder": [move]})
    assert [node["target"] for node in client.get_flow("girder").to_dict()["nodes"]] == [branched, target]
    assert refusal(client.plan_flow_change, "girder", [move]).code == "PX_STALE_REVISION"


def test_an_edit_of_a_version_that_has_been_replaced_is_stale(client, target):
    base = client.describe_function("load_effect")
    plan = client.plan_function_source_change("load_effect", LOAD_EFFECT.replace("/ 8", "/ 2"))
    write_function(client, "load_effect", HEAVIER)
    assert refusal(client.apply_function_change, plan).code == "PX_STALE_REVISION"
    assert (
        refusal(client.plan_function_source_change, "load_effect", LOAD_EFFECT, base=base).code
        == "PX_STALE_REVISION"
    )


def test_going_back_to_an_earlier_source_makes_that_version_current(client, target):
    write_function(client, "load_effect", HEAVIER)
    assert (
        write_function(client, "load_effect", LOAD_EFFECT)
        == target
        == client.describe_function("load_effect").target
    )


def test_an_explicit_version_cannot_be_given_other_source(client):
    versioned = LOAD_EFFECT.replace('key="load_effect"', 'key="load_effect", version="1.0"')
    write_function(client, "load_effect", versioned)
    error = refusal(client.plan_function_source_change, "load_effect", versioned.replace("/ 8", "/ 4"))
    assert error.code == "PX_FUNCTION_VERSION_MISMATCH"


@pytest.mark.parametrize(
    ("source", "code", "location"),
    [
        ("x = 1\ndef f(:\n", "PX_FUNCTION_FAILED", "f.py:2"),
        (LOAD_EFFECT, "PX_DECLARATION_INVALID", "f.py"),
        (
            'from pipelinexlab import px\n@px.function(key="f")\ndef f(x) -> float:\n    return x\n',
            "PX_DECLARATION_INVALID",
            "f.py:2",
        ),
        ("open('/etc/hostname')\n", "PX_FUNCTION_FAILED", "f.py:1"),
    ],
)
def test_a_faulty_draft_is_refused_with_its_line(client, source, code, location):
    [fault] = refusal(client.plan_function_source_change, "f", source).diagnostics
    assert (fault.code, fault.location) == (code, location)


def test_a_plan_warns_of_a_capability_that_is_not_granted(client, target):
    asking = LOAD_EFFECT.replace('key="load_effect"', 'key="load_effect", capabilities=["secret:token"]')
    assert [one.code for one in client.plan_function_source_change("load_effect", asking).diagnostics] == [
        "PX_CAPABILITY_DENIED"
    ]


def test_search_finds_the_beginnings_of_words_in_keys_labels_and_descriptions(server, workspace):
    client = operator(server, workspace).client()
    build_girder(client)
    client.save(flow_of(double, x=float))
    write_function(client, "hwim", LOAD_EFFECT.replace('"load_effect"', '"hwim", label="휨 모멘트 100%"'))

    def found(query):
        return [one.key for one in client.search_functions(query)]

    assert found("") == ["double", "hwim", "load_effect"]
    assert found("UNIF load_eff") == ["load_effect"]
    assert found("모멘") == found("100%") == ["hwim"]
    assert found("oad") == found("constant") == found("' OR 1=1") == []
    write_function(client, "load_effect", LOAD_EFFECT.replace("uniform", "spread"))
    assert (found("uniform"), found("spread")) == (["hwim"], ["load_effect"])


def test_search_pages_through_thousands_whether_a_word_is_common_or_rare(client):
    def make(number):
        @px.function(key=f"check_{number:04}", description="Bolt shear" if number % 500 else "Weld throat")
        def check(x: float) -> float:
            return x

        return check

    flow = px.Flow("many")
    x = flow.input("x", float)
    for number in range(2100):
        flow.node(f"n{number}", make(number), inputs={"x": x})
    client.save(flow)
    assert [len(client.search_functions(query)) for query in ("check", "bolt check", "check weld")] == [
        2100,
        2095,
        5,
    ]


def test_a_function_whose_file_is_not_at_hand_is_shown_as_it_was_captured(client):
    client.save(flow_of(double, x=float))
    described = client.describe_function("double")
    assert (described.is_whole, described.source) == (
        False,
        "def double(x: float) -> float:\n    return 2 * x\n",
    )
    assert refusal(client.describe_function, "doubel").diagnostics[0].help == "did you mean `double`?"
