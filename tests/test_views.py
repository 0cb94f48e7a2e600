"""The notebook views, read back as a browser would read them."""

import json
import random
import re
import runpy
from itertools import combinations, pairwise
from xml.etree import ElementTree

import pytest
from support import EXAMPLES, PATIENCE

from pipelinexlab import px
from pipelinexlab.client._views import batch_html, flow_html, progress_html, run_html

FLOAT = {"kind": "float64"}
REASONS = {"reused": "Its inputs were the same.", "clock": "It read the clock."}


def parse(html):
    """As XML, which unlike HTML forgives no tag that is left open."""
    return ElementTree.fromstring(html)


def text(element):
    """What a reader sees, with a space between blocks."""

    def inside(parent):
        children = (
            (inside(child), child.tag in ("span", "b", "tspan"), child.tail or "") for child in parent
        )
        return (parent.text or "") + "".join(
            (own if inline else f" {own} ") + tail for own, inline, tail in children
        )

    return " ".join(inside(element).split())


def rows(view, heading):
    (section,) = (one for one in view.iter("div") if one.findtext("div[@role='heading']") == heading)
    found = section.find(".//table")
    return [[text(cell) for cell in row] for row in found.findall("./*/tr")]


def boxes(view):
    """By kind and name, such as `Node shear`."""
    return {re.match(r"\S+ [^\s:]+", one.findtext("title"))[0]: one for one in view.findall(".//g[rect]")}


def labels(box):
    return [text(line) for line in box.findall("text")]


def bounds(box):
    x, y, width, height = (float(box.find("rect").get(name)) for name in ("x", "y", "width", "height"))
    return x, y, x + width, y + height


def links(view):
    """The points that each passes through, by its title."""
    found = {}
    for link in view.findall(".//g[path]"):
        points = []
        for command, written in re.findall("([MHC])([^MHC]+)", link.find("path").get("d")):
            numbers = [float(number) for number in re.split("[ ,]", written)]
            points.append((numbers[0], points[-1][1]) if command == "H" else tuple(numbers[-2:]))
        tip = link.find("polygon").get("points").split()[0]
        found[link.findtext("title")] = [*points, tuple(map(float, tip.split(",")))]
    return found


def from_input(key):
    return {"kind": "flowInput", "portKey": key}


def from_node(key):
    return {"kind": "nodeResult", "nodeKey": key, "portKey": "out"}


def from_subflow(key):
    return {"kind": "subflowResult", "subflowKey": key, "portKey": "out"}


def port(key, shape=FLOAT, **members):
    return {"portKey": key, "type": shape, **members}


def node(key, **bindings):
    target = {"kind": "projectFunction", "functionKey": "work"}
    return {"nodeKey": key, "target": target, "inputBindings": bindings}


def subflow(key, **bindings):
    return {"subflowKey": key, "target": {"kind": "flow", "flowKey": "inner"}, "inputBindings": bindings}


def document(**members):
    empty = {name: [] for name in ("inputs", "results", "nodes", "groups", "externalSubflows")}
    return {"flowKey": "beam", "label": "Beam", "description": "", **empty, **members}


def chain(length):
    nodes = [node(f"n{at}", x=from_node(f"n{at - 1}") if at else from_input("x")) for at in range(length)]
    return document(inputs=[port("x")], nodes=nodes, results=[port("y", source=from_node(f"n{length - 1}"))])


def task(key, state="succeeded", **members):
    return {"nodeKey": key, "state": state, "attempt": 1, "micros": 1500, **members}


def record(state="succeeded", results=None, **members):
    history = [{"state": "created", "atMicros": 0}, {"state": state, "atMicros": 2_500_000}]
    made = {"runRef": "run-1", "flowKey": "beam", "state": state, "history": history}
    if results is not None:
        made["snapshot"] = {"results": results, "provenance": {}}
    return made | {"diagnostics": [], "tasks": [], **members}


def diagnostic(message, **members):
    return {"code": "PX_FUNCTION_FAILED", "path": "", "params": {}, "message": message, **members}


def batch(**counts):
    states = ("succeeded", "failed", "cancelled", "indeterminate", "unfinished")
    total = sum(counts.get(state, 0) for state in states)
    counts = dict.fromkeys([*states, "awaitingApproval"], 0) | counts | {"cases": total}
    made = {"batchKey": "spans", "flowKey": "beam", "generation": 2, "hasEffects": False}
    return made | {"createdAtMicros": 0, "counts": counts}


def case(key, state="succeeded", diagnostics=(), **results):
    return {"caseKey": key, "runRef": "run-1", "state": state, "results": results, "diagnostics": diagnostics}


def check(demand, capacity=100):
    numbers = {"demand": demand, "capacity": capacity, "utilization": demand / capacity}
    return numbers | {"passed": demand <= capacity, "clause": "6.2.5", "unit": "kN"}


def shown(value, shape, **members):
    """How a Run shows this one result."""
    view = parse(run_html(record(results={"out": {"type": shape, "value": value, **members}}), None, {}))
    return rows(view, "Results")[0][1]


def test_a_flow_shows_its_ports_nodes_and_subflows():
    view = parse(flow_html(json.loads((EXAMPLES.parent / "fixtures/flows/v1.pxflow").read_bytes())))
    drawn = boxes(view)
    assert labels(drawn["input L"]) == ["L m"]
    assert labels(drawn["Node check"]) == ["check", "bending"]
    assert labels(drawn["Subflow section"])[1].startswith("Subflow ")
    assert {"L [m] → effect.span", "effect.moment → moment [kN*m]"} <= links(view).keys()
    assert rows(view, "Inputs")[1:] == [
        ["L", "float64", "m", "Clear span"],
        ["cases", "table of load_case", "", ""],
        ["lanes", "int64", "", "optional · one of [2, 3]"],
    ]
    assert rows(view, "Results")[1:] == [["utilization", "float64", ""], ["moment", "float64", "kN*m"]]
    assert rows(view, "Groups")[1:] == [["Bending", "check, effect"]]


def test_an_empty_flow_has_no_drawing():
    view = parse(flow_html(document()))
    assert view.find(".//svg") is None and text(view) == "Beam Flow beam"


def random_flow(generator):
    def name(prefix, at):
        return f"{prefix}{at}" + "w" * generator.randrange(30)

    inputs = [port(name("i", at)) for at in range(generator.randrange(6))]
    sources, nodes, subflows = [from_input(one["portKey"]) for one in inputs], [], []
    for at in range(generator.randint(1, 30)):
        key, count = f"n{at}", generator.randrange(5) if sources else 0
        bindings = {f"p{index}": generator.choice(sources) for index in range(count)}
        make, made, source = generator.choice(
            [(node, nodes, from_node)] * 4 + [(subflow, subflows, from_subflow)]
        )
        made.append(make(key, **bindings))
        sources.append(source(key))
    generator.shuffle(nodes)
    results = [port(name("r", at), source=generator.choice(sources)) for at in range(generator.randrange(6))]
    return document(inputs=inputs, nodes=nodes, externalSubflows=subflows, results=results)


@pytest.mark.parametrize("seed", range(60))
def test_boxes_never_overlap_and_links_go_left_to_right_between_them(seed):
    flow = random_flow(random.Random(seed))
    view = parse(run_html(record(), flow, {}) if seed % 2 else flow_html(flow))
    drawn = {name: bounds(box) for name, box in boxes(view).items()}
    assert len(drawn) == sum(len(flow[part]) for part in ("inputs", "nodes", "externalSubflows", "results"))
    _, _, width, height = map(float, view.find(".//svg").get("viewBox").split())
    assert all(0 <= x0 < x1 <= width and 0 <= y0 < y1 <= height for x0, y0, x1, y1 in drawn.values())
    for (name, a), (other, b) in combinations(sorted(drawn.items(), key=lambda item: item[1]), 2):
        assert a[2] < b[0] or a[3] < b[1]
        if a[0] < b[0]:
            assert not name.startswith("result") and not other.startswith("input")

    by_key, connections = {name.split()[1]: box for name, box in drawn.items()}, 0
    for title, points in links(view).items():
        connections += title.count("→")
        source, target = (by_key[end.partition(".")[0]] for end in title.splitlines()[0].split(" → "))
        assert points[0][0] == source[2] and source[1] < points[0][1] < source[3]
        assert points[-1][0] == target[0] and target[1] < points[-1][1] < target[3]
        for (x0, y0), (x1, y1) in pairwise(points):
            assert x0 < x1 and 0 <= y0 <= height
            for left, top, right, bottom in drawn.values():
                assert x1 <= left or x0 >= right or max(y0, y1) < top or min(y0, y1) > bottom
    consumers = flow["nodes"] + flow["externalSubflows"]
    assert connections == len(flow["results"]) + sum(len(one["inputBindings"]) for one in consumers)


def test_separate_chains_do_not_cross_however_they_are_listed():
    keys, generator = list("abcdef"), random.Random(0)

    def shuffled():
        return generator.sample(keys, len(keys))

    flow = document(
        inputs=[port(key) for key in shuffled()],
        nodes=[node(key, x=from_input(key)) for key in shuffled()],
        results=[port(key, source=from_node(key)) for key in shuffled()],
    )
    drawn = boxes(parse(flow_html(flow)))
    orders = [
        sorted(keys, key=lambda key: bounds(drawn[f"{kind} {key}"])[1])
        for kind in ("input", "Node", "result")
    ]
    assert orders[0] == orders[1] == orders[2]


def test_a_constant_is_drawn_beside_the_node_that_it_feeds():
    flow = chain(4)
    flow["nodes"] += [node("constant")]
    flow["nodes"][3]["inputBindings"]["factor"] = from_node("constant")
    drawn = boxes(parse(flow_html(flow)))
    assert bounds(drawn["Node constant"])[0] == bounds(drawn["Node n2"])[0]


def test_a_long_chain_is_summed_up_instead_of_drawn():
    html = flow_html(chain(5000))
    assert parse(html).find(".//svg") is None and len(html) < 10_000
    assert "5,000 Nodes in 5,000 layers, 5,001 connections" in text(parse(html))


def test_a_long_list_of_tasks_keeps_the_one_that_failed():
    tasks = [task(f"n{at}", "failed" if at == 4000 else "succeeded") for at in range(4001)]
    html = run_html(record("failed", tasks=tasks), chain(5000), {})
    view = parse(html)
    assert rows(view, "Tasks")[-1][:2] == ["n4000", "✗ failed"] and len(html) < 60_000
    assert "✗ 1 failed · ○ 999 not run · ✓ 4,000 succeeded" in text(view)
    assert "and 3,961 more Tasks" in text(view)


@pytest.mark.parametrize(
    ("value", "shape", "unit", "expected"),
    [
        (3812.68328, FLOAT, "kN*m", "3812.68 kN*m"),
        (0.1 + 0.2, FLOAT, "1", "0.3"),
        (5251166666.67, FLOAT, "mm^4", "5251166667 mm^4"),
        (-1.5e-7, FLOAT, None, "-1.5e-7"),
        (5e-324, FLOAT, None, "4.94066e-324"),
        (10**15, FLOAT, None, "1e15"),
        (-0.0, FLOAT, None, "0"),
        (None, FLOAT, "m", "None"),
        ("9007199254740993", {"kind": "int64"}, None, "9007199254740993"),
        ("1.00000001", {"kind": "decimal"}, "m", "1.00000001 m"),
        (False, {"kind": "boolean"}, None, "False"),
        ("", {"kind": "string"}, None, '""'),
        ("-PT0.5S", {"kind": "duration"}, None, "-0.5 s"),
        ([], {"kind": "list", "item": FLOAT}, None, "[]"),
        (list(range(1006)), {"kind": "list", "item": FLOAT}, "m", "[0, 1, 2, 3, 4, 5, … 1,000 more] m"),
        ([[1, 2], None], {"kind": "list", "item": {"kind": "list", "item": FLOAT}}, "m", "[1, 2] m None"),
        ({"steps": []}, {"kind": "trace"}, None, "0 steps"),
        ({"locator": "p. 2", "source": "Survey"}, {"kind": "evidence"}, None, "source Survey locator p. 2"),
    ],
)
def test_a_result_is_rounded_for_reading_and_has_its_unit(value, shape, unit, expected):
    assert shown(value, shape, unit=unit) == expected


def test_a_check_says_pass_or_fail_and_rounding_does_not_contradict_it():
    shape = {"kind": "record", "recordKey": "check"}
    assert shown(check(86), shape) == "✓ pass 0.860 · 86 / 100 kN · 6.2.5"
    assert shown(check(100), shape).startswith("✓ pass 1.000")
    assert shown(check(100.00001), shape).startswith("✗ fail >1.000")


def test_a_long_table_is_cut_short_without_hiding_that_a_check_failed():
    fields = [
        {"fieldKey": "m_ed", "symbol": "M_Ed", "type": FLOAT, "unit": "kN*m"},
        {"fieldKey": "bending", "type": {"kind": "record", "recordKey": "check"}},
    ]
    shape = {"kind": "table", "recordKey": "member"}
    flow = document(
        typeDefinitions={"records": [{"recordKey": "member", "fields": fields}]},
        inputs=[port("members", shape)],
        results=[port("members", shape, source=from_input("members"))],
    )
    value = [{"bending": check(demand), "m_ed": demand} for demand in range(103)]
    view = parse(run_html(record(results={"members": {"type": shape, "value": value}}), flow, {}))
    table = rows(view, "Results")[0][1]
    assert table.startswith("M_Ed [kN*m] bending 0 ✓ pass 0.000")
    assert table.endswith("… and 93 more rows ✗ 2 failed checks not shown")
    assert text(view).startswith("Beam ✓ succeeded ✗ 2 failed checks")


def test_a_deeply_nested_value_stays_small():
    value = 1
    for _ in range(60):
        value = {"inner": [value]}
    assert len(shown(value, {"kind": "record", "recordKey": "any"})) < 200


def test_a_failed_run_says_what_happened_where_and_what_to_do():
    fault = diagnostic(
        "too thin", help="thicken it", location="beam.py:3", params={"traceback": "ValueError"}
    )
    view = parse(run_html(record("failed", diagnostics=[fault]), None, {}))
    assert "error[PX_FUNCTION_FAILED] too thin at beam.py:3 help: thicken it" in text(view)
    assert view.findtext(".//details/pre") == "ValueError"
    assert "took 2.5 s" in text(view) and view.find(".//svg") is None


def test_each_box_names_its_state_and_a_subflow_has_its_worst():
    flow = document(
        nodes=[node("beam"), node("later", x=from_subflow("beam"))], externalSubflows=[subflow("beam")]
    )
    tasks = [task("beam"), task("beam.a", "cancelled"), task("beam.b.c", "failed"), task("beam.d")]
    drawn = boxes(parse(run_html(record("failed", tasks=tasks), flow, {})))
    assert {name: labels(box)[-1] for name, box in drawn.items()} == {
        "Node beam": "✓ succeeded",
        "Subflow beam": "✗ failed",
        "Node later": "○ not run",
    }
    assert len({box.find("rect").get("stroke") for box in drawn.values()}) == 3


def test_a_run_that_is_going_claims_nothing_about_silent_nodes():
    progress = [{"nodeKey": "n1", "fraction": 0.25, "message": "meshing"}]
    view = parse(run_html(record("running", progress=progress), chain(2), {}))
    assert labels(boxes(view)["Node n0"]) == ["n0", "work"]
    assert labels(boxes(view)["Node n1"])[-1] == "▸ running"
    assert rows(view, "Progress") == [["n1", "25%", "meshing"]] and "took" not in text(view)


def test_a_task_says_whether_it_was_reused_or_why_not():
    tasks = [
        task("a", reuse="reused", reusedFrom="run-0"),
        task("b", reuse="clock"),
        task("c", reuse="other"),
    ]
    assert rows(parse(run_html(record(tasks=tasks), None, REASONS)), "Tasks") == [
        ["Node", "State", "Time", "Reuse"],
        ["a", "✓ succeeded", "1.5 ms", "↺ reused from run-0"],
        ["b", "✓ succeeded", "1.5 ms", "It read the clock."],
        ["c", "✓ succeeded", "1.5 ms", "other"],
    ]


def test_a_long_log_is_folded_and_keeps_its_end():
    html = run_html(record(tasks=[task("a", log="step\n" * 200_000 + "diverged\n")]), None, {})
    details = parse(html).find(".//details")
    assert details.findtext("summary") == "200,001 lines" and "earlier characters" in text(details)
    assert details.findtext("pre").endswith("diverged") and len(html) < 10_000


def test_a_run_shows_its_case_its_wait_for_approval_and_its_effects():
    found = {
        "outcome": "not-applied",
        "evidence": {"source": "ERP", "externalIdentifier": "42", "lookupTime": "2026-08-02T09:30:00Z"},
    }
    effect = {"effectRef": "e-1", "attemptRef": "a-1", "state": "indeterminate", "reconciliation": found}
    member = {"batchKey": "spans", "generation": 2, "caseKey": "long"}
    view = parse(run_html(record("queued", awaitsApproval=True, effects=[effect], batch=member), None, {}))
    assert "awaiting approval" in text(view) and "case long of Batch spans, generation 2" in text(view)
    assert rows(view, "Effects")[1:] == [
        ["? indeterminate", "e-1", "a-1", "not applied · ERP · 42 · 2026-08-02T09:30:00Z"]
    ]


def test_progress_counts_each_case_once_and_names_its_state():
    view = parse(progress_html(batch(succeeded=5, failed=1, unfinished=4, awaitingApproval=3)))
    assert text(view) == (
        "spans 6 of 10 cases ended (60%) ✓ 5 succeeded ✗ 1 failed ‖ 3 awaiting approval ○ 1 unfinished"
    )
    bar = view.find(".//*[@role='progressbar']")
    assert [re.search(r"flex:(\d+)", share.get("style"))[1] for share in bar] == ["5", "1", "3", "1"]


def test_progress_is_not_complete_while_a_case_is_left():
    view = parse(progress_html(batch(succeeded=999_999, unfinished=1)))
    assert "(99%)" in text(view)
    assert view.find(".//*[@role='progressbar']").get("aria-valuemax") == "1000000"
    assert text(parse(progress_html(batch()))) == "spans 0 of 0 cases ended"


def test_a_batch_lists_its_first_cases_with_units_and_counts_the_rest():
    flow = document(
        results=[port("m", symbol="M", unit="kN*m"), port("bending", {"kind": "record"}), port("v")]
    )
    cases = [case("short", m=1 / 3, bending=check(120)), case("long", "failed", [diagnostic("too thin")])]
    view = parse(batch_html(batch(succeeded=1001, failed=1), cases, flow))
    assert rows(view, "Cases") == [
        ["Case", "State", "M [kN*m]", "bending"],
        ["short", "✓ succeeded", "0.333333", "✗ fail 1.200"],
        ["long", "✗ failed", "PX_FUNCTION_FAILED too thin"],
    ]
    assert text(view).endswith("… and 1,000 more cases")


def test_a_batch_in_which_every_case_failed_still_says_why():
    cases = [case("long", "failed", [diagnostic("too thin")])]
    view = parse(batch_html(batch(failed=1), cases, document(results=[port("m")])))
    assert rows(view, "Cases")[1:] == [["long", "✗ failed", "PX_FUNCTION_FAILED too thin"]]


def views_of(word):
    """Every view, with `word` wherever there can be text."""
    row, string = {"kind": "record", "recordKey": word}, {"kind": "string"}
    fields = [{"fieldKey": word, "symbol": word, "type": string, "unit": word}]
    quantity = {"symbol": word, "value": 1, "unit": word}
    step = {"step_key": word, "description": word, "formula": word, "values": [quantity], "result": quantity}
    values = [
        (string, word),
        (row, {word: word}),
        ({"kind": "table", "recordKey": word}, [{word: word}]),
        ({"kind": "list", "item": string}, [word]),
        ({"kind": "record", "recordKey": "any"}, {word: {word: {word: word}}}),
        ({"kind": "record", "recordKey": "check"}, check(1) | {"clause": word, "unit": word}),
        ({"kind": "trace"}, {"steps": [step]}),
        ({"kind": "evidence"}, {"source": word, "url": word}),
        ({"kind": "artifact"}, word),
    ]
    results = {
        f"{word}{at}": {"type": t, "unit": word, "value": value} for at, (t, value) in enumerate(values)
    }
    named = {"symbol": word, "unit": word, "description": word}
    target = dict.fromkeys(["componentKey", "publisher", "packageKey", "packageVersion"], word)
    flow = document(
        flowKey=word,
        label=word,
        description=word,
        typeDefinitions={"records": [{"recordKey": word, "fields": fields}]},
        inputs=[port(word, {"kind": "enum", "values": [word]}, **named)],
        nodes=[node(word, **{word: from_input(word)}) | {"target": target | {"kind": "component"}}],
        externalSubflows=[subflow(word) | {"target": {"flowKey": word}}],
        results=[port(key, one["type"], source=from_node(word), **named) for key, one in results.items()],
        groups=[{"groupKey": word, "label": word, "members": [word]}],
    )
    fault = diagnostic(word, code=word, help=word, location=word, params={"traceback": word, "printed": word})
    found = {"outcome": word, "evidence": dict.fromkeys(["source", "externalIdentifier", "lookupTime"], word)}
    run = record(
        word,
        results,
        runRef=word,
        flowKey=word,
        diagnostics=[fault],
        tasks=[task(word, word, log=word, reuse=word), task(word, reuse="reused", reusedFrom=word)],
        progress=[{"nodeKey": word, "fraction": 0, "message": word}],
        effects=[
            dict.fromkeys(["effectRef", "attemptRef", "nodeKey", "state"], word) | {"reconciliation": found}
        ],
        batch={"batchKey": word, "generation": 1, "caseKey": word},
    )
    run["snapshot"]["provenance"]["artifacts"] = [{"artifactRef": word, "size": 1, "mediaType": word}]
    many = batch(failed=1) | {"batchKey": word, "flowKey": word}
    outcome = case(word, **{key: one["value"] for key, one in results.items()})
    return [
        flow_html(flow),
        flow_html(flow | {"nodes": [*flow["nodes"], *(node(f"n{at}") for at in range(200))]}),
        run_html(run, flow, {word: word, "reused": word}),
        run_html(run, None, {}),
        batch_html(many, [outcome | {"runRef": word}, case(word, word, [fault])], flow),
        progress_html(many),
    ]


@pytest.mark.parametrize("word", ["<i>x</i>", '" onload="x', "' onload='x", "</svg><script>", "&lt;<!--"])
def test_markup_in_any_text_is_shown_as_text(word):
    def structure(view):
        return [(element.tag, list(element.attrib)) for element in view.iter()]

    for marked_up, plain in zip(views_of(word), views_of("plain"), strict=True):
        assert structure(parse(marked_up)) == structure(parse(plain))
        assert text(parse(marked_up)).count(word) == text(parse(plain)).count("plain") > 0


def test_control_characters_are_made_visible():
    for html in views_of("a\x00\x1b\u202eb"):
        assert "a␀␛\ufffdb" in text(parse(html))


def test_a_view_runs_nothing_fetches_nothing_and_leaves_the_page_alone():
    html = {"div", "span", "b", "table", "thead", "tbody", "tr", "th", "td", "details", "summary", "pre"}
    svg = {"svg", "g", "title", "rect", "path", "polygon", "text", "tspan"}
    for view in map(parse, views_of("https://example.com/$x$")):
        assert "mathjax_ignore" in view.attrib.pop("class")
        for element in view.iter():
            assert element.tag in html | svg
            assert not [name for name in element.attrib if re.match("id|class|name|href|src|on", name)]
            assert "url(" not in element.get("style", "")


def test_the_girder_and_its_real_runs_are_shown(client):
    flow = runpy.run_path(str(EXAMPLES / "girder/girder.py"))["flow"]
    inputs = json.loads((EXAMPLES / "girder/inputs.json").read_bytes())
    saved = json.loads(px.dumps(flow))
    assert len(boxes(parse(flow_html(saved)))) == 22

    run = client.run(flow, **inputs)
    run.wait(PATIENCE)
    view = parse(run_html(run.to_dict(), saved, {}))
    assert ["M_Rd", "4433.95 kN*m", "Bending resistance"] in rows(view, "Results")
    assert {labels(box)[-1] for name, box in boxes(view).items() if name.startswith("Node")} == {
        "✓ succeeded"
    }

    run = client.run(flow, **inputs | {"plates": inputs["plates"] | {"t_w": 12}})
    with pytest.raises(px.Error):
        run.wait(PATIENCE)
    view = parse(run_html(run.to_dict(), saved, {}))
    assert "the web needs a shear buckling check" in text(view)
    assert labels(boxes(view)["Node shear"])[-1] == "✗ failed"
    assert labels(boxes(view)["Node summary"])[-1] == "○ not run"


def test_a_real_check_trace_and_artifact_are_recognised(client):
    class Design(px.Results):
        bending: px.Check
        working: px.Trace
        sheet: px.Artifact

    @px.function(key="design")
    def design() -> Design:
        trace = px.Trace()
        moment = trace.step(
            "M", "w * L^2 / 8", 120.0, unit="kN*m", values={"w": (15.0, "kN/m"), "L": (8.0, "m")}
        )
        sheet = px.Artifact.from_bytes(b"a,b", media_type="text/csv")
        return Design(bending=px.check(moment, 100), working=trace, sheet=sheet)

    flow = px.Flow("design")
    placed = flow.node("design", design)
    for key in ("bending", "working", "sheet"):
        flow.result(key, placed.results[key])
    run = client.run(flow)
    run.wait(PATIENCE)
    results = dict(rows(parse(run_html(run.to_dict(), json.loads(px.dumps(flow)), {})), "Results"))
    assert results["bending"] == "✗ fail 1.200 · 120 / 100"
    assert results["working"] == "M = w * L^2 / 8 = 120 kN*m w = 15 kN/m, L = 8 m"
    assert results["sheet"].startswith("text/csv · 3 bytes · sha256:")
