"""Quarantine, activation, pins, grants and stubs."""

import json
import subprocess
from pathlib import Path

import pytest
from packaging_support import (
    EXECUTOR,
    admit,
    build,
    component,
    placed,
    reasons,
    releases,
    result,
    scaling,
    sibling,
    trusted_key,
    untrusted,
    unzip,
    v1_entries,
    zip_up,
)
from support import PATIENCE, PXLAB, codes, project, refusal, values, write

from pipelinexlab import px


def attempt(home, *arguments):
    """Runs a command that may succeed or be refused."""
    return subprocess.run([PXLAB, *arguments], env=home.environment, capture_output=True, timeout=PATIENCE)


def test_only_an_active_release_is_offered_and_runs(home, client):
    source = sibling(home, client)
    admit(home, source, build(home))
    flow = scaling(source)
    home.pxlab("package", "install", "tools.px", "--allow-unsigned", *project(client))

    def assert_quarantined():
        assert [release["state"] for release in releases(home, client)] == ["quarantined"]
        assert client.search_catalog() == []
        assert refusal(result, client, flow).code == "PX_PACKAGE_ACCESS_DENIED"
        home.pxlab("package", "stubs", "tools", *project(client), exits=1)

    assert_quarantined()
    home.pxlab("package", "activate", "tools", *project(client))
    assert result(client, flow) == 6.0
    home.pxlab("package", "deactivate", "tools", *project(client))
    assert_quarantined()
    assert result(source, flow) == 6.0


def test_a_release_active_in_one_project_is_invisible_in_another(home, client):
    admit(home, client, build(home))
    flow, other = scaling(client), sibling(home, client)
    assert result(client, flow) == 6.0
    other.create_project()
    assert other.search_catalog() == releases(home, other) == []
    assert refusal(result, other, flow).code == "PX_PACKAGE_NOT_INSTALLED"
    home.pxlab("package", "activate", "tools", *project(other), exits=1)


def test_an_unsigned_package_needs_a_flag_and_is_never_called_verified(home, client):
    package = build(home)
    assert "--allow-unsigned" in home.pxlab("package", "install", package, *project(client), exits=1).stderr
    assert reasons(home.json("package", "verify", package, exits=1)) == untrusted("unsigned")
    printed = admit(home, client, package).stdout + home.pxlab("package", "list", *project(client)).stdout
    assert "verified" not in printed.split()
    assert [release["verified"] for release in releases(home, client)] == [False]
    assert [installed.verified for installed in client.search_catalog()] == [False]


def test_allowing_unsigned_does_not_allow_a_signature_that_fails(home, client):
    package = build(home, sign=trusted_key(home))
    home.pxlab("trust", "revoke", "publisher.key.pub")
    home.pxlab("package", "install", package, "--allow-unsigned", *project(client), exits=1)


def test_an_unsigned_copy_does_not_bring_a_revoked_release_back(home, client):
    admit(home, client, build(home, sign=trusted_key(home)))
    flow = scaling(client)
    home.pxlab("trust", "revoke", "publisher.key.pub")
    stripped = {path: data for path, data in unzip("tools.px").items() if path != "signature.json"}
    attempt(home, "package", "install", zip_up(stripped), "--allow-unsigned", *project(client))
    assert reasons(refusal(result, client, flow)) == untrusted("revoked-key")


def test_nothing_in_a_package_runs_before_a_run(home, client):
    """Its code would leave a file on the host, and fail in the sandbox."""
    mark = Path("mark").resolve()
    package = zip_up(v1_entries(f"open({str(mark)!r}, 'w')\nraise ValueError('it ran')\n{EXECUTOR}"))
    home.pxlab("package", "sign", package, "--key", trusted_key(home))
    home.pxlab("package", "show", package)
    home.pxlab("package", "verify", package)
    admit(home, client, package)
    home.pxlab("package", "stubs", "tools", *project(client))
    home.python("-c", "import tools")
    assert refusal(result, client, scaling(client)).code == "PX_COMPONENT_FAILED"
    assert not mark.exists()


@pytest.mark.parametrize(
    "similar",
    [{"version": "0.1.1"}, {"source": component("x + x")}, {"publisher": "rival"}],
    ids=["next version", "other code", "other publisher"],
)
def test_a_node_is_never_resolved_to_a_similar_release(home, client, similar):
    other = sibling(home, client)
    admit(home, client, build(home))
    admit(home, other, build(home, **similar))
    error = refusal(result, other, scaling(client))
    assert error.code in ("PX_PACKAGE_VERSION_MISMATCH", "PX_PACKAGE_NOT_INSTALLED")


def test_a_flow_with_a_missing_package_opens_and_says_what_to_install(home, client):
    admit(home, client, build(home))
    data = px.dumps(scaling(client))
    Path("flow.pxflow").write_bytes(data)
    assert px.dumps(px.loads(data)) == data
    answer = home.json("run", "flow.pxflow", "-i", "x=1", *project(sibling(home, client)), exits=1)
    assert codes(answer) == ["PX_PACKAGE_NOT_INSTALLED"]
    advice = answer["diagnostics"][0]["help"]
    assert "pxlab package install" in advice
    assert releases(home, client)[0]["packageDigest"] in advice


def test_inspecting_a_flow_with_a_missing_package_shows_it_read_only(home, client, empty_home):
    admit(home, client, build(home))
    Path("flow.pxflow").write_bytes(px.dumps(scaling(client)))
    shown = json.loads(attempt(empty_home, "inspect", "flow.pxflow", "--json").stdout)
    assert shown["readOnly"]
    assert codes(shown) == ["PX_PACKAGE_NOT_INSTALLED"]


def test_an_upgrade_leaves_pins_alone_and_uses_tells_them_apart(home, client):
    admit(home, client, build(home))
    old = scaling(client, key="old")
    client.save(old)
    admit(home, client, build(home, component("3 * x"), version="0.2.0"), "tools@0.2.0")
    [newer] = [found for found in client.search_catalog() if found.package_version == "0.2.0"]
    assert (result(client, old), result(client, placed(newer, "new"))) == (6.0, 9.0)
    assert sorted(release["packageVersion"] for release in releases(home, client)) == ["0.1.0", "0.2.0"]
    for version, flow_key in (("0.1.0", "old"), ("0.2.0", "new")):
        uses = home.json("package", "uses", f"tools@{version}", *project(client))
        assert [(use["flowKey"], use["nodeKey"]) for use in uses] == [(flow_key, "node")]
    for mistyped in "tool", "tools@0.0.9":
        refused = home.pxlab("package", "uses", mistyped, *project(client), exits=1)
        assert "PX_PACKAGE_NOT_INSTALLED" in refused.stderr


def test_an_upgrade_that_asks_for_more_needs_a_new_grant(home, client):
    first = component("x * len(px.secret('a'))", capabilities=["secret:a"])
    assert "secret:a" in admit(home, client, build(home, first)).stdout
    old = scaling(client, key="old")
    assert refusal(result, client, old).code == "PX_CAPABILITY_DENIED"
    home.pxlab("grant", "secret:a", "1234", "--to", "tools", *project(client))
    assert result(client, old) == 12.0

    second = component("x * len(px.secret('a') + px.secret('b'))", capabilities=["secret:a", "secret:b"])
    assert "secret:b" in admit(home, client, build(home, second, version="0.2.0"), "tools@0.2.0").stdout
    [newer] = [placed(found) for found in client.search_catalog() if found.package_version == "0.2.0"]
    error = refusal(result, client, newer)
    assert error.code == "PX_CAPABILITY_DENIED"
    assert "secret:b" in str(error)
    home.pxlab("grant", "secret:b", "56789", "--to", "tools", *project(client))
    assert result(client, newer) == 27.0


def test_another_publisher_cannot_take_a_packages_key_and_with_it_its_grants(home, client):
    admit(home, client, build(home))
    rival = build(home, version="0.2.0", publisher="rival")
    done = home.pxlab("package", "install", rival, "--allow-unsigned", *project(client), exits=1)
    assert "PX_KEY_CONFLICT" in done.stderr
    assert [release["publisher"] for release in releases(home, client)] == ["example"]


def test_a_package_reads_its_data_and_helper_modules(home, client):
    write("tools/data/factor.txt", "7")
    write(
        "tools/helper.py", "def factor():\n    return int(open('/package/content/data/factor.txt').read())\n"
    )
    admit(home, client, build(home, "import helper\n" + component("x * helper.factor()")))
    assert result(client, scaling(client)) == 21.0


def test_importing_a_stub_runs_none_of_the_text_in_a_declaration(home, client):
    endings = ('"""', "'''", '"', "'", "\\", "\\'", "'))", "\r", "\u2028", "")
    text = "".join(f"{ending}\nopen('mark', 'w')\n#{ending};open('mark', 'w')#" for ending in endings) + "\\"
    port = {"portKey": "x", "type": {"kind": "float64"}, "description": text}
    admit(home, client, zip_up(v1_entries(label=text, description=text, inputs=[port])))
    home.pxlab("package", "stubs", "tools", *project(client))
    script = "import json, tools; print(json.dumps([tools.scale.label, tools.scale.description]))"
    assert json.loads(home.python("-c", script).stdout) == [text, text]
    assert not Path("mark").exists()


def test_a_stub_takes_keys_that_are_python_keywords(home, client):
    port = {"portKey": "lambda", "type": {"kind": "float64"}, "description": "Slenderness"}
    admit(home, client, zip_up(v1_entries(componentKey="import", inputs=[port])))
    home.pxlab("package", "stubs", "tools", *project(client))
    home.python("-c", "import tools")


def test_a_stub_does_not_replace_a_file_of_the_users(home, client):
    admit(home, client, build(home))
    mine = write("tools.py", "mine = 1\n")
    home.pxlab("package", "stubs", "tools", *project(client), exits=1)
    assert mine.read_text() == "mine = 1\n"


def test_mypy_sees_the_ports_of_a_stub(home, client):
    admit(home, client, build(home))
    home.pxlab("package", "stubs", "tools", "--out", "work", *project(client))
    script = """\
        from pipelinexlab import px
        from tools import scale

        flow = px.Flow("typed", label="Typed")
        node = flow.node("node", scale)
        flow.connect(flow.input("x", float, description="x"), node.inputs.x)
        flow.result("out", node.results.result)

        def mistakes() -> None:
            print(node.inputs.y, node.results.absent)
        """
    flow = write("work/flow.py", script)
    assert values(home.json("run", flow, "-i", "x=3", *project(client))) == {"out": 6}
    errors = home.python("-m", "mypy", "--strict", flow, exits=1).stdout.splitlines()[:-1]
    assert len(errors) == 2
    assert 'no attribute "y"' in errors[0]
    assert 'no attribute "absent"' in errors[1]
