"""A publisher wraps a crate and a library, another installation uses them, and a correction follows."""

import json
from pathlib import Path

import pytest
from guests import made_from
from support import Home, codes, values, write
from wheels import wheel

from pipelinexlab import px

SECTIONS = """\
use pxflow_guest::component;

/// The elastic modulus of a rectangle.
#[component(key = "modulus", result(unit = "mm^3"))]
fn modulus(#[input(unit = "mm")] width: f64, #[input(unit = "mm")] depth: f64) -> f64 {
    geometry::modulus(width, depth)
}
"""

STEEL = """\
from typing import Annotated
import grades
from pipelinexlab import px

@px.function(key="resistance", version="1.0.0")
def resistance(
    modulus: Annotated[float, px.input(unit="mm^3")], grade: str
) -> Annotated[float, px.result(unit="kN*m")]:
    return modulus * grades.STRENGTH[grade] / 1e6
"""

FLOW = """\
from pipelinexlab import px
from sections import modulus
from steel import resistance

flow = px.Flow("{key}")
depth = flow.input("depth", float, unit="m", description="Depth")
section = flow.node("section", modulus, inputs={{"width": 150.0, "depth": depth}})
bending = flow.node("bending", resistance, inputs={{"modulus": section, "grade": "S355"}})
flow.result("moment", bending)
"""


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    write(path, text.replace(old, new))


def example(folder, key, result, **inputs):
    case = {"name": "known answer", "key": key, "inputs": inputs, "results": {"result": result}}
    write(f"{folder}/examples.json", json.dumps([case]))


@pytest.fixture
def publisher(tmp_path, cache, monkeypatch):
    """An empty home, and the only one whose pip finds anything: the wheels in `index`."""
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    (tmp_path / "index").mkdir()
    with Home(tmp_path / "publisher", cache) as home:
        home.variables["PIP_FIND_LINKS"] = str(tmp_path / "index")
        yield home


def test_a_publisher_wraps_two_libraries_and_a_correction_reaches_every_flow(publisher, empty_home):
    operator = empty_home

    def ship(folder, file):
        made_from(publisher, folder, file)
        publisher.pxlab("package", "sign", file, "--key", "acme.key")

    def run(key, **options):
        return operator.json("run", f"work/{key}.py", "-i", "depth=0.2", **options)

    def users(release):
        return [(use["flowKey"], use["nodeKey"]) for use in operator.json("package", "uses", release)]

    # The publisher has a crate in a Cargo workspace, and a Python library with a mistake in it.
    write("code/Cargo.toml", '[workspace]\nmembers = ["geometry"]\nresolver = "3"\n')
    write("code/geometry/Cargo.toml", '[package]\nname = "geometry"\nversion = "1.0.0"\nedition = "2024"\n')
    write("code/geometry/src/lib.rs", "pub fn modulus(b: f64, h: f64) -> f64 { b * h * h / 6.0 }\n")
    wheel("index", "grades", "1.0", source='STRENGTH = {"S235": 235, "S355": 535}')

    # Each is wrapped, tried in the sandbox, built and signed.
    publisher.pxlab("key", "new", "acme", "--out", "acme.key")
    publisher.pxlab("package", "new", "code/sections", "--language", "rust")
    edit("code/sections/pxpackage.toml", '"example"', '"acme"')
    edit("code/sections/Cargo.toml", "[dependencies]", '[dependencies]\ngeometry = { path = "../geometry" }')
    write("code/sections/src/lib.rs", SECTIONS)
    example("code/sections", "modulus", 1000, width=60, depth="1 cm")
    ship("code/sections", "sections.pxcomponent")

    publisher.pxlab("package", "new", "steel", "--language", "python")
    edit("steel/pxpackage.toml", '"example"', '"acme"\ndependencies = ["grades"]')
    write("steel/main.py", STEEL)
    example("steel", "resistance", 235, modulus=1e6, grade="S235")
    ship("steel", "steel.pxrelease")

    # The operator trusts the key once, and writes two Flows that join both packages.
    assert "PX_PACKAGE_UNTRUSTED" in operator.pxlab("package", "install", "steel.pxrelease", exits=1).stderr
    operator.pxlab("trust", "add", "acme.key.pub")
    for key, file in [("sections", "sections.pxcomponent"), ("steel", "steel.pxrelease")]:
        operator.pxlab("package", "install", file)
        assert "acme  active  verified" in operator.pxlab("package", "activate", key).stdout
        operator.pxlab("package", "stubs", key, "--out", "work")
    for key in ["floor", "roof"]:
        write(f"work/{key}.py", FLOW.format(key=key))
        assert values(run(key)) == {"moment": 535.0}

    # The library is mended. A new example fails until the publisher moves the pin.
    wheel("index", "grades", "1.1", source='STRENGTH = {"S235": 235, "S355": 355}')
    example("steel", "resistance", 355, modulus=1e6, grade="S355")
    assert (
        "is 535, and the example expects 355" in publisher.pxlab("package", "test", "steel", exits=1).stderr
    )
    edit("steel/pxpackage.toml", '"grades"', '"grades==1.1"')

    # A correction cannot take the place of a signed version.
    ship("steel", "same.pxrelease")
    refused = operator.pxlab("package", "install", "same.pxrelease", exits=1)
    assert "PX_PACKAGE_VERSION_MISMATCH" in refused.stderr
    edit("steel/pxpackage.toml", '"0.1.0"', '"0.1.1"')
    ship("steel", "corrected.pxrelease")
    operator.pxlab("package", "install", "corrected.pxrelease")
    operator.pxlab("package", "activate", "steel@0.1.1")

    # That alone moves no Flow. One moves when it is saved with the new stub, and the other is found.
    before = run("floor")
    assert values(before) == {"moment": 535.0}
    assert users("steel@0.1.0") == [("floor", "bending"), ("roof", "bending")]
    operator.pxlab("package", "stubs", "steel", "--out", "work")
    assert values(run("floor")) == {"moment": 355.0}
    assert users("steel@0.1.1") == [("floor", "bending")]
    assert users("steel@0.1.0") == [("roof", "bending")]

    # With the old release in quarantine, that Flow is refused although its result is in the cache.
    operator.pxlab("package", "deactivate", "steel@0.1.0")
    client = operator.client()
    Path("roof.pxflow").write_bytes(px.dumps(client.get_flow("roof")))
    assert codes(operator.json("run", "roof.pxflow", "-i", "depth=0.2", exits=1)) == [
        "PX_PACKAGE_ACCESS_DENIED"
    ]
    assert values(run("roof")) == {"moment": 355.0}
    assert users("steel@0.1.0") == []

    # An earlier Run still says what it gave, and which release gave it.
    kept = client.get_run(before["runRef"]).wait()
    assert kept.results.moment == 535.0
    [bending] = [node for node in kept.provenance["nodes"] if node["nodeKey"] == "bending"]
    assert bending["target"]["packageVersion"] == "0.1.0"
