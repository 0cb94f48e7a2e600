"""The girder example, against values that are worked out here by other methods."""

import json
import runpy

import pytest
from support import EXAMPLES, PATIENCE, refusal, values

GIRDER, INPUTS = EXAMPLES / "girder/girder.py", EXAMPLES / "girder/inputs.json"

# The example subtracts rectangles and uses beam formulas. Here: parallel axes, stress blocks,
# free bodies and virtual work.
I_Y = 16 * 900**3 / 12 + 2 * (400 * 25**3 / 12 + 10_000 * 462.5**2)  # 5.2512e9 mm^4
FLANGE_FORCE, HALF_WEB_FORCE = 10_000 * 0.355, 7_200 * 0.355  # kN
M_RD = FLANGE_FORCE * 0.925 + HALF_WEB_FORCE * 0.450  # 4433.95 kN*m
V_RD = 14_400 * 0.204959345  # 2951.4 kN, at 355/√3 = 204.959 MPa
PERMANENT = 1.35 * (30 + 2.7004)  # kN/m, with 0.0344 m^2 of steel at 78.5 kN/m^3
V_ED = (PERMANENT + 60) * 8  # storage, 833.2 kN; plant gives 743.2
M_ED = ((PERMANENT + 22.5) * 8 + 210) * 8 - (PERMANENT + 22.5) * 8 * 4  # plant, 3812.7; storage gives 3332.7


def deflection_by_virtual_work(q, point):
    """In mm. Simpson's rule over half the span is exact, since the integrand is a cubic."""

    def integrand(x):
        return ((q * 8000 + point / 2) * x - q * x**2 / 2) * x / 2

    return 2 * 8000 / 6 * (4 * integrand(4000) + integrand(8000)) / (210_000 * I_Y)


DELTA = deflection_by_virtual_work(15, 280_000)  # plant, 33.3 mm; storage gives 31.0
EXPECTED = {"i_y": I_Y / 1e4, "m_ed": M_ED, "m_rd": M_RD, "v_ed": V_ED, "v_rd": V_RD, "delta": DELTA}


@pytest.fixture(scope="module")
def flow():
    return runpy.run_path(str(GIRDER))["flow"]


@pytest.fixture
def check(client, flow):
    def check(plates=None, **changes):
        inputs = json.loads(INPUTS.read_text()) | changes
        inputs["plates"] |= plates or {}
        return client.run(flow, **inputs).wait(PATIENCE).results

    return check


def test_the_cli_gives_the_independent_values(home):
    printed = home.json("run", GIRDER, "--inputs", INPUTS)
    assert {key: values(printed)[key] for key in EXPECTED} == pytest.approx(EXPECTED, rel=1e-8)
    units = [printed["results"][key]["unit"] for key in EXPECTED]
    assert units == ["cm^4", "kN*m", "kN*m", "kN", "kN", "mm"]


def test_the_cli_shows_symbols_units_and_the_governing_case(home):
    lines = [line.split() for line in home.pxlab("run", GIRDER, "--inputs", INPUTS).stdout.splitlines()]
    assert ["M_Rd", "4433.95", "kN*m"] in [line[:3] for line in lines]
    assert ["governing", "bending", "under", "plant"] in [line[:4] for line in lines]


def test_the_sdk_gives_the_independent_values(check):
    results = check()
    assert {key: results[key] for key in EXPECTED} == pytest.approx(EXPECTED, rel=1e-8)
    # The flange's c/t is 192/25 = 7.68, between 9ε = 7.32 and 10ε = 8.14.
    assert (results.section_class, results.verdict) == (2, "pass")
    assert [(row.check, row.case, row.ratio) for row in results.checks] == [
        ("bending", "plant", pytest.approx(M_ED / M_RD)),
        ("shear", "storage", pytest.approx(V_ED / V_RD)),
        ("deflection", "plant", pytest.approx(DELTA / (16_000 / 360))),
    ]


def test_the_example_runs_as_a_script(home):
    assert home.python(GIRDER).stdout.splitlines()[-1] == "pass: bending under plant governs"


def test_a_longer_girder_fails(check):
    assert check(span="20000 mm").verdict == "fail"


def test_a_class_3_section_has_only_its_elastic_resistance(check):
    results = check(plates={"t_f": 20})
    second_moment = 16 * 900**3 / 12 + 2 * (400 * 20**3 / 12 + 8_000 * 460**2)
    assert (results.section_class, results.M_Rd) == (3, pytest.approx(355 * second_moment / 470 / 1e6))


def test_high_shear_reduces_the_bending_resistance(check):
    # Three quarters of the shear resistance takes (2 × 0.75 - 1)² = a quarter of the web's strength.
    case = {"name": "transfer", "g_k": 0, "q_k": 0, "F_k": 1.5 * V_RD, "gamma_G": 0, "gamma_Q": 1}
    reduced = FLANGE_FORCE * 0.925 + 0.75 * HALF_WEB_FORCE * 0.450
    assert check(span=3, cases=[case])["M_Rd"] == pytest.approx(reduced)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"plates": {"t_f": 12}}, "the flange is class 4"),
        ({"plates": {"t_w": 10}}, "shear buckling"),
        ({"f_y": "690 MPa"}, "outside the grades"),
        ({"cases": [{"name": "wind", "g_k": 5, "q_k": -20}]}, "upward load"),
    ],
)
def test_a_girder_outside_the_assumptions_is_refused(check, changes, reason):
    error = refusal(check, **changes)
    assert error.code == "PX_FUNCTION_FAILED"
    assert reason in error.diagnostics[0].message
