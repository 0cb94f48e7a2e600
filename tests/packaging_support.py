"""What the package tests share: making and altering packages, keys, and an operator's commands."""

import json
import zipfile
from pathlib import Path

import package_oracle
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from support import out, project, write

from pipelinexlab import px

COMPONENT = """\
from pipelinexlab import px

@px.component(key="scale"{options})
def scale(x: float) -> float:
    return {body}
"""

RELEASE = """\
from pipelinexlab import px

@px.function(key="scale", version="1.0.0")
def scale(x: float) -> float:
    return 2 * x

flow = px.Flow("scaling", label="Scaling")
flow.result("out", flow.node("node", scale, inputs={"x": flow.input("x", float, description="x")}))
"""

EXECUTOR = """\
def execute(inputs, settings):
    return {"result": inputs["x"] * settings.get("factor", 2)}
"""


def component(body="2 * x", **options):
    return COMPONENT.format(body=body, options="".join(f", {k}={v!r}" for k, v in options.items()))


def folder(source=None, key="tools", version="0.1.0", publisher="example"):
    settings = {"publisher": publisher, "key": key, "version": version, "language": "python"}
    lines = [f'{name} = "{value}"\n' for name, value in (settings | {"entry": "main.py"}).items()]
    write(f"{key}/pxpackage.toml", "".join(lines))
    write(f"{key}/main.py", source or component())
    return Path(key)


def build(home, source=None, out="tools.px", sign=None, **settings):
    home.pxlab("package", "build", folder(source, **settings), "--out", out)
    if sign:
        home.pxlab("package", "sign", out, "--key", sign)
    return Path(out)


def trusted_key(home, publisher="example", name="publisher.key"):
    home.pxlab("key", "new", publisher, "--out", name)
    home.pxlab("trust", "add", f"{name}.pub")
    return Path(name)


def private_key(path):
    return Ed25519PrivateKey.from_private_bytes(bytes.fromhex(json.loads(path.read_text())["privateKey"]))


def unzip(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zip_up(entries, path="made.px", compression=zipfile.ZIP_STORED):
    """An entry's key is its path or a ZipInfo."""
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
    return Path(path)


def relisted(entries, /, **members):
    """The entries with a manifest that lists them, and has these members."""
    manifest = json.loads(entries["manifest.json"]) | {"entries": package_oracle.listing(entries)}
    return entries | {"manifest.json": json.dumps(manifest | members).encode()}


def v1_entries(executor=EXECUTOR, **declared):
    """A V1 container as the specification describes it, made without the product."""
    number = {"type": {"kind": "float64"}, "description": "A number"}
    declaration = {
        "componentKey": "scale",
        "componentContractVersion": 1,
        "label": "Scale",
        "description": "Multiplies a number.",
        "classification": "flow-node",
        "inputs": [{"portKey": "x", **number}],
        "results": [{"portKey": "result", **number}],
        "executorEntry": "content/executor.py",
        "presentation": {"icon": "calculator", "summaryResultKeys": ["result"]},
    }
    manifest = {
        "schemaVersion": "1.0.0",
        "packageKind": "component",
        "publisher": "example",
        "packageKey": "tools",
        "packageVersion": "0.1.0",
        "requiredFeatures": [],
        "requiredContractVersion": 1,
    }
    return relisted(
        {
            "mimetype": b"application/vnd.pipelinexlab.component+zip",
            "manifest.json": json.dumps(manifest).encode(),
            "content/component.json": json.dumps(declaration | declared, indent=2).encode(),
            "content/executor.py": executor.encode(),
        }
    )


def sibling(home, client, name="other"):
    """A client of a second Project that no other test uses."""
    return home.client(client.project, name)


def admit(home, client, package, name="tools"):
    home.pxlab("package", "install", package, "--allow-unsigned", *project(client))
    return home.pxlab("package", "activate", name, *project(client))


def releases(home, client):
    return home.json("package", "list", *project(client))


def placed(installed, key="uses_tools", **options):
    """A Flow that feeds its input `x` to an installed Function or Component, and gives `out`."""
    flow = px.Flow(key, label="Uses tools")
    x = flow.input("x", float, description="x")
    flow.result("out", flow.node("node", installed, inputs={"x": x}, **options))
    return flow


def scaling(client, **options):
    [scale] = client.search_catalog("scale")
    return placed(scale, **options)


def result(client, flow, x=3.0):
    return out(client.run(flow, x=x))


def reasons(answer):
    """The code and reason of each diagnostic of a px.Error or a JSON answer."""
    diagnostics = answer.diagnostics if isinstance(answer, px.Error) else answer["diagnostics"]
    return [(diagnostic["code"], diagnostic["params"].get("reason")) for diagnostic in diagnostics]


def untrusted(reason):
    return [("PX_PACKAGE_UNTRUSTED", reason)]
