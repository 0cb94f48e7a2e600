"""What the tests of servers share: a server's people, its CLI, and a way to hold Runs in the queue."""

import json
import time

from support import Home

from pipelinexlab import px


class Person(Home):
    """Someone with a token, at a machine whose own home stays empty."""

    def __init__(self, server, token, workspace, project="bridge"):
        self.server, self.token, self.place = server, token, (workspace, project)
        self.path = server.home.with_name("never-made")
        trust = {key: server.variables[key] for key in ("SSL_CERT_FILE", "PXLAB_CACHE")}
        self.variables = trust | {"PXLAB_HOME": str(self.path), "PXLAB_URL": server.url, "PXLAB_TOKEN": token}
        self.route = f"/v1/workspaces/{workspace}/projects/{project}"

    def client(self):
        return px.Client(*self.place, url=self.server.url, token=self.token)

    def request(self, method, path, body=None):
        """A path that does not begin with /v1 follows the Project's."""
        return self.server.request(
            method, path if path.startswith("/v1") else self.route + path, body, self.token
        )


def enrolled(server, workspace, role, project="bridge", name=None):
    return Person(
        server, server.enrol(name or f"{workspace}-{role}", role, workspace, project), workspace, project
    )


def operator(server, workspace, project="bridge"):
    return Person(server, server.owner_token, workspace, project)


def required(answer):
    """The permission that a refusal names."""
    diagnostics = answer.diagnostics if isinstance(answer, px.Error) else answer["diagnostics"]
    assert diagnostics[0]["code"] == "PX_PERMISSION_DENIED", json.dumps(diagnostics)
    return diagnostics[0]["params"]["requiredPermission"]


@px.function(key="nap")
def nap(seconds: float, mark: int = 0) -> int:
    px.progress(0.5)
    time.sleep(seconds)
    return 3 * mark
