"""An engineer's journey, from an empty home to a signed PDF, in Jupyter."""

import re
from collections import Counter

import openpyxl
import pytest
from effects_support import World
from notebook_support import Notebook
from report_support import pages
from support import PATIENCE, eventually

# Span in mm, load in kN/m and modulus in cm^3. No two beams give any Node the same inputs.
BEAMS = {f"B{n:03}": (4000 + 20 * n, 37 + n % 7, 800 + n) for n in range(1, 201)}

LIBRARY = "def yield_strength(grade):\n    return {'S275': 275.0, 'S355': 355.0}[grade]\n"

SETUP = """
    import os
    import time
    from typing import Annotated
    from pipelinexlab import px

    client = px.Client()
    Span = Annotated[float, px.input(unit="m")]
    Moment = Annotated[float, px.input(unit="kN*m")]
"""

HELPER = """
    def design_strength():
        import steelgrades

        return steelgrades.yield_strength("S355")
"""

# The partial factor was forgotten.
FIXED_HELPER = HELPER.replace('("S355")', '("S355") / 1.1')

CHECK = """
    @px.function(key="effect")
    def effect(
        span: Span, load: Annotated[float, px.input(unit="kN/m")]
    ) -> Annotated[float, px.result(unit="kN*m")]:
        return load * span**2 / 8

    @px.function(key="resistance")
    def resistance(W_pl: Annotated[float, px.input(unit="cm^3")]) -> Annotated[float, px.result(unit="kN*m")]:
        return W_pl * design_strength() / 1000

    @px.function(key="bending")
    def bending(M_Ed: Moment, M_Rd: Moment) -> px.Check:
        return px.check(M_Ed, M_Rd, clause="6.2.5", unit="kN*m")

    # Holds beam B100 until the test lets it go, so that it interrupts at a known place.
    @px.function(key="gate", capabilities=["fs.read:world"])
    def gate(span: Span) -> Annotated[float, px.result(unit="m")]:
        while span == 6 and not os.path.exists("/mnt/world/open"):
            time.sleep(0.02)
        return span

    flow = px.Flow("floor_beam")
    span = flow.node("gate", gate, inputs={"span": flow.input("span", float, unit="m")})
    M_Ed = flow.node("effect", effect, inputs={"span": span, "load": flow.input("load", float, unit="kN/m")})
    M_Rd = flow.node("resistance", resistance, inputs={"W_pl": flow.input("W_pl", float, unit="cm^3")})
    flow.result("M_Ed", M_Ed)
    flow.result("bending", flow.node("bending", bending, inputs={"M_Ed": M_Ed, "M_Rd": M_Rd}))
"""

ONE_BEAM = 'print(client.run(flow, span="4000 mm", load=20, W_pl=800).wait().results.bending.capacity)'

ALL_BEAMS = """
    outcome = client.run_batch(flow, "beams.xlsx", key="floor", ignore=["Remarks"]).wait()
    print(outcome.governing("bending").case_key)
"""

REPORT = """
    report = px.Report("floor", title="Second floor beams", client=client)
    report.set_settings(project="Plant room", document_number="CALC-001", issue="A")
    columns = {"case": str, "M_Ed": (float, "kN*m"), "bending": px.Check}
    checks = report.section("results", title="Results").result_table("checks", columns)
    design = report.connect_flow("design", flow)
    design.show("M_Ed", at=checks)
    design.show("bending", at=checks, column="bending")
    client.run_batch(design, "beams.xlsx", key="floor_report", ignore=["Remarks"]).wait()
    report.sign("prepared", "A. Engineer")
    report.export_pdf("floor.pdf")
"""


def write_schedule(path):
    book = openpyxl.Workbook()
    book.active.append(["Second floor beam schedule"])
    book.active.append(["Case", "Span [mm]", "Load (kN/m)", "W_pl [cm3]", "Remarks"])
    for name, beam in BEAMS.items():
        book.active.append([name, *beam, "as drawn"])
    book.save(path)


def expected(strength):
    """The utilization of each beam, computed natively."""
    return {
        name: (load * (span / 1000) ** 2 / 8) / (modulus * strength / 1000)
        for name, (span, load, modulus) in BEAMS.items()
    }


def utilizations(outcome):
    return {name: results.bending.utilization for name, results in outcome.results.items()}


def reuse(outcome):
    """In how many cases each Node of the check was reused, or computed."""
    tasks = (task for run in outcome.runs.values() for task in run.tasks)
    return Counter((task.node_key, task.reuse) for task in tasks if task.node_key != "gate")


def test_an_engineer_checks_200_beams_resumes_fixes_a_helper_and_hands_in_the_pdf(empty_home, publish):
    publish("steelgrades", "1.2", source=LIBRARY)
    write_schedule("beams.xlsx")
    client = empty_home.client()
    client.create_project()
    world = World(empty_home, client, writers=())

    with Notebook(empty_home) as notebook:
        # Write the check. The first Run says how to add its library.
        notebook.run(SETUP, HELPER, CHECK)
        refused = notebook.error(ONE_BEAM)
        assert "imports `steelgrades`" in refused and "pxlab dependency add" in refused
        assert notebook.run('client.add_dependencies("steelgrades")', ONE_BEAM) == "284.0\n"

        # Run the schedule, and press Stop before it ends. That ends only the waiting, so cancel too.
        presses = []

        def press_stop(content):
            if "data" in content and not presses:  # the progress bar
                eventually(lambda: client.get_batch("floor").counts.succeeded == 199)
                presses.append(notebook.manager.interrupt_kernel())

        assert notebook.error(ALL_BEAMS, press_stop).startswith("KeyboardInterrupt")
        counts = client.get_batch("floor").counts
        assert (counts.succeeded, counts.unfinished) == (199, 1)
        notebook.run('client.get_batch("floor").cancel()')
        assert client.get_batch("floor").counts.cancelled == 1
        runs = empty_home.json("runs", "--limit", "300")
        finished = {run["runRef"] for run in runs if run["state"] == "succeeded"}

    # Shut everything down for the night.
    empty_home.pxlab("stop")
    world.touch("open")

    with Notebook(empty_home) as notebook:
        # The same cells finish the same Batch, and the beams that were done keep their Runs.
        before = expected(355)
        assert notebook.run(SETUP, HELPER, CHECK, ALL_BEAMS) == f"{max(before, key=before.get)}\n"
        batch = client.get_batch("floor")
        outcome = batch.wait(PATIENCE)
        assert batch.generation == 1
        assert utilizations(outcome) == pytest.approx(before)
        assert [name for name, run in outcome.runs.items() if run.ref not in finished] == ["B100"]

        # Fix the helper, in its own cell. Only what depends on it is computed again.
        after = expected(355 / 1.1)
        notebook.run(FIXED_HELPER, ALL_BEAMS, 'outcome.save("results.xlsx")')
        batch = client.get_batch("floor")
        outcome = batch.wait(PATIENCE)
        assert batch.generation == 2
        assert utilizations(outcome) == pytest.approx(after)
        assert reuse(outcome) == {
            ("effect", "reused"): 200,
            ("resistance", "new"): 200,
            ("bending", "new"): 200,
        }
        header, *rows = openpyxl.load_workbook("results.xlsx").active.values
        column = header.index("bending.utilization [1]")
        assert {row[0]: row[column] for row in rows} == pytest.approx(after)

        # The Report's Batch computes no part of the check again.
        notebook.run(REPORT)
        assert reuse(client.get_batch("floor_report").wait(PATIENCE)) == {
            (node, "reused"): 200 for node in ("effect", "resistance", "bending")
        }

    # The PDF has every beam with its corrected result, who prepared it, and the library behind it.
    text = " ".join(pages(path="floor.pdf"))
    for words in "Second floor beams", "CALC-001", "A. Engineer", "steelgrades 1.2":
        assert words in text
    assert "NOT FOR ISSUE" not in text and "VOID" not in text
    printed = re.findall(r"(B\d{3}) [\d.]+ ([\d.]+) (PASS|FAIL)", text)
    assert {name: float(ratio) for name, ratio, _ in printed} == pytest.approx(after, abs=0.001)
    failing = [name for name, _, mark in printed if mark == "FAIL"]
    assert failing == [name for name in BEAMS if after[name] > 1]
    assert failing and max(before.values()) < 1, "the fix must matter"
