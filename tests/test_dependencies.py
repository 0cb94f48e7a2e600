"""A Project's Python distributions: resolving, locking, and the environment that a Function is saved with."""

import hashlib
import json
import os
import shutil
import tarfile
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from packaging_support import admit, folder, result, scaling, sibling, unzip
from support import call, codes, double, flow_of, out, project, refusal, values, write
from wheels import wheel

from pipelinexlab import px

NATIVE = "cp314-cp314-manylinux2014_x86_64"
FAILED = ["PX_DEPENDENCY_RESOLUTION_FAILED"]

pytestmark = pytest.mark.usefixtures("publish")


@px.function(key="steel_version")
def steel_version() -> str:
    import steel

    return steel.VERSION


def pins(run):
    [environment] = run.wait().provenance["environments"].values()
    return {pin["name"]: pin["version"] for pin in environment["distributions"]}


def test_the_whole_closure_is_locked_with_hashes_and_a_run_needs_no_index(home, client, publish):
    files = {"steel": publish("steel", source="import iron", requires=["iron>=1"]), "iron": publish("iron")}
    added = home.pxlab("dependency", "add", "Steel", *project(client))
    assert added.stderr.splitlines() == ["+ iron 1.0", "+ steel 1.0"]
    locked = home.json("dependency", "list", *project(client))["distributions"]
    for name, file in files.items():
        assert locked[name]["wheel"] == f"sha256:{hashlib.sha256(file.read_bytes()).hexdigest()}"
        file.unlink()
    assert "for steel" in home.pxlab("dependency", "list", *project(client)).stdout
    run = client.run(flow_of(steel_version))
    assert (out(run), pins(run)) == ("1.0", {"iron": "1.0", "steel": "1.0"})

    assert "`steel` requires it" in str(refusal(client.remove_dependencies, "iron"))
    assert client.remove_dependencies("steel") == {}


def test_adding_one_never_moves_the_pin_of_another(client, publish):
    publish("steel", requires=["iron"])
    publish("iron")
    client.add_dependencies("steel")
    publish("steel", "2.0")
    publish("iron", "2.0")
    publish("bolt", requires=["iron"])
    publish("weld", requires=["iron>=2"])
    before = client.add_dependencies("bolt", "steel")
    assert before == {"bolt": "1.0", "iron": "1.0", "steel": "1.0"}
    refused = refusal(client.add_dependencies, "weld")
    assert "weld 1.0 needs `iron>=2`, but iron 1.0 is pinned" in str(refused)
    assert client.dependencies() == before
    assert client.add_dependencies("weld", "iron==2.0") == before | {"iron": "2.0", "weld": "1.0"}


def test_markers_are_judged_for_the_sandbox(client, publish):
    needs = ["host; sys_platform == 'linux'", "old; python_version < '3.14'", "iron; sys_platform == 'wasi'"]
    publish("steel", requires=needs)
    publish("iron")
    assert set(client.add_dependencies("steel")) == {"steel", "iron"}


def test_native_code_is_refused_with_its_chain_unless_it_is_optional_or_left_out(home, client, publish):
    publish("steel", requires=["iron"])
    publish("steel", tag=NATIVE, source="raise SystemError")
    publish("iron", requires=["furnace>=1"])
    publish("furnace", tag=NATIVE)
    refused = refusal(client.add_dependencies, "steel")
    assert (codes(refused), client.dependencies()) == (FAILED, {})
    assert "steel 1.0 -> iron 1.0 needs `furnace>=1`" in str(refused) and "--without furnace" in str(refused)

    assert set(client.add_dependencies("steel", without=["furnace"])) == {"steel", "iron"}
    assert home.json("dependency", "list", *project(client))["without"] == ["furnace"]
    assert call(client, steel_version) == "1.0"


@pytest.mark.parametrize(
    ("source", "is_optional"),
    [
        ("try: from ._fast import f\nexcept ImportError: f = None", True),
        ("try: from ._fast import f\nexcept ImportError: raise SystemError", False),
        ("from . import _fast", False),
        ("import ctypes", False),
    ],
)
def test_a_release_with_no_pure_wheel_is_used_if_it_has_a_fallback(client, publish, source, is_optional):
    publish("steel")
    publish("steel", "2.0", source, tag=NATIVE, files={"steel/_fast.cpython-314-x86_64-linux-gnu.so": "ELF"})
    if is_optional:
        client.add_dependencies("steel")
        assert call(client, steel_version) == "2.0"
    else:
        assert "cannot do without its native code" in str(refusal(client.add_dependencies, "steel"))
        assert client.add_dependencies("steel<2") == {"steel": "1.0"}


def test_no_code_of_a_package_runs_on_the_host(client, publish, tmp_path):
    mark = tmp_path / "ran"
    attempt = f"try: open({str(mark)!r}, 'w')\nexcept OSError: pass\n"
    with tarfile.open(tmp_path / "index/iron-1.0.tar.gz", "w:gz") as source:
        source.add(write("iron-1.0/setup.py", attempt))
    assert codes(refusal(client.add_dependencies, "iron")) == FAILED
    publish("bolt", requires=[f"iron @ {(tmp_path / 'index/iron-1.0.tar.gz').as_uri()}"])
    assert codes(refusal(client.add_dependencies, "bolt")) == FAILED
    publish("steel", source=attempt, files={"steel.pth": f"import os; os.mkdir({str(mark)!r})"})
    client.add_dependencies("steel")
    assert call(client, steel_version) == "1.0"
    assert not mark.exists()


@pytest.mark.parametrize("requirement", ["", "--index-url=x", "steel @ file:///steel", "two words", "absent"])
def test_what_is_not_a_known_requirement_is_refused(client, requirement):
    assert codes(refusal(client.add_dependencies, requirement)) == FAILED


def test_a_wheel_that_leaves_its_folder_is_refused(client, publish):
    publish("steel", files={"../../escaped.py": ""})
    refusal(client.add_dependencies, "steel")
    assert client.dependencies() == {}


def test_a_wheel_can_be_named_by_its_path_and_has_its_data_and_metadata(client, tmp_path):
    client.add_dependencies(wheel(tmp_path, "steel", files={"steel/grades.txt": "S355"}))

    @px.function(key="grades")
    def grades() -> list[str]:
        from importlib import metadata, resources

        import steel

        return [resources.files(steel).joinpath("grades.txt").read_text(), metadata.version("steel")]

    assert call(client, grades) == ["S355", "1.0"]


def test_an_import_that_was_not_added_is_reported_on_saving_with_the_command(home, client, publish):
    refused = refusal(client.save, flow_of(steel_version))
    assert codes(refused) == FAILED
    assert "imports `steel`" in str(refused) and "pxlab dependency add" in str(refused)
    publish("steel")
    client.add_dependencies("steel")
    client.save(flow_of(steel_version))
    assert codes(refusal(sibling(home, client).save, flow_of(steel_version))) == FAILED


def test_a_file_may_import_a_library_at_its_top(home, client, publish):
    publish("steel", source="YIELD = 355")
    source = """\
        from steel import YIELD
        import steel
        from pipelinexlab import px

        @px.function(key="strength")
        def strength() -> str:
            return f"{YIELD} {steel.VERSION}"

        flow = px.Flow("strength")
        flow.result("out", flow.node("node", strength))
    """
    command = "run", write("strength.py", source), *project(client)
    assert "pxlab dependency add" in home.pxlab(*command, exits=1).stderr
    client.add_dependencies("steel")
    assert values(home.json(*command)) == {"out": "355 1.0"}


def test_the_environment_is_part_of_the_cache_key_and_an_old_run_keeps_its_own(home, client, publish):
    publish("steel")
    publish("bolt")
    client.add_dependencies("steel")
    flow = flow_of(steel_version)
    first = client.run(flow)
    saved = home.head(client, "single")
    assert out(first) == "1.0"

    # It does not import this one.
    client.add_dependencies("bolt")
    second = client.run(flow)
    assert (out(second), second.tasks[0].reuse, home.head(client, "single")) == ("1.0", "reused", saved)

    publish("steel", "2.0")
    home.pxlab("dependency", "add", "steel==2.0", *project(client))
    assert out(client.run(client.get_flow("single"))) == "1.0"
    third = client.run(flow)
    assert (out(third), third.tasks[0].reuse, pins(third)) == ("2.0", "new", {"steel": "2.0"})
    assert pins(client.get_run(first.ref)) == {"steel": "1.0"}


def test_a_function_with_no_import_sees_no_distribution(client, publish):
    publish("steel")
    client.add_dependencies("steel")

    @px.function(key="looks")
    def looks() -> bool:
        return os.path.exists("/site-packages")

    assert call(client, looks) is False
    assert call(client, double, x=2.0) == 4.0


def test_a_library_is_imported_once_for_all_calls(client, publish):
    publish("steel", source="TABLE = [sum(range(n)) for n in range(2000)]")
    client.add_dependencies("steel")
    run = client.run(flow_of(steel_version))
    assert out(run) == "1.0" and run.tasks[0].fuel < 2_000_000


def test_a_damaged_wheel_is_refused_until_it_is_added_again(empty_home, publish):
    digest = hashlib.sha256(publish("steel").read_bytes()).hexdigest()
    client = empty_home.client()
    client.add_dependencies("steel")
    client.save(flow_of(steel_version))
    empty_home.pxlab("stop")
    [stored] = empty_home.path.rglob(f"*{digest[-40:]}")
    stored.chmod(0o600)
    stored.write_bytes(b"damaged")
    assert digest in str(refusal(call, client, steel_version))
    client.add_dependencies("steel")
    assert call(client, steel_version) == "1.0"


def test_a_package_carries_its_libraries(home, client, publish, tmp_path):
    publish("steel", source="from iron import FACTOR", requires=["iron"])
    publish("iron", source="FACTOR = 7")
    source = "import steel\n" + Path(folder() / "main.py").read_text().replace("2 * x", "steel.FACTOR * x")
    settings = folder(source) / "pxpackage.toml"
    assert "steel" in home.pxlab("package", "build", "tools", "--out", "tools.px", exits=1).stderr
    settings.write_text(settings.read_text() + 'dependencies = ["steel"]\n')
    home.pxlab("package", "build", "tools", "--out", "tools.px")

    publish("iron", "2.0", source="FACTOR = 8")
    home.pxlab("package", "build", "tools", "--out", "again.px")
    assert unzip("again.px") == unzip("tools.px")
    assert json.loads(Path("tools/pxpackage.lock").read_text())["distributions"]["iron"]["version"] == "1.0"

    client.add_dependencies("iron")
    shutil.rmtree(tmp_path / "index")
    admit(home, client, "tools.px")
    assert result(client, scaling(client)) == 21.0


def test_the_core_interpreter_knows_time_zones(client):
    @px.function(key="offset")
    def offset() -> float:
        return datetime(2026, 7, 1, tzinfo=ZoneInfo("Europe/Berlin")).utcoffset().total_seconds()

    assert call(client, offset) == 7200


def test_an_unsupported_import_says_so_in_plain_words(client):
    @px.function(key="secure")
    def secure() -> str:
        import ssl

        return ssl.OPENSSL_VERSION

    assert "needs sockets; use `px.http`" in str(refusal(call, client, secure))
