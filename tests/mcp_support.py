"""The official MCP client, over either transport, for tests that are not asynchronous themselves."""

import json
from contextlib import contextmanager

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation
from support import PATIENCE, PXLAB


class Assistant:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def answer(self, name, arguments):
        result = self.portal.call(self.client.call_tool, name, arguments)
        assert json.loads(result.content[0].text) == result.structured_content
        return result

    def __call__(self, name, **arguments):
        result = self.answer(name, arguments)
        assert not result.is_error, result.structured_content
        return result.structured_content

    def refused(self, name, **arguments):
        result = self.answer(name, arguments)
        assert result.is_error and result.structured_content["next"], result.structured_content
        return result.structured_content

    def change(self, kind, **arguments):
        """Plans and applies."""
        plan = self(f"{kind}_plan_change", **arguments)
        return self(f"{kind}_apply_change", **arguments, planDigest=plan["planDigest"])


@contextmanager
def connected(server, **options):
    client = Client(server, client_info=Implementation(name="tester", version="1"), **options)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Assistant(portal, client)


def over_stdio(home, **options):
    return connected(StdioServerParameters(command=str(PXLAB), args=["mcp"], env=home.environment), **options)


def over_http(home, **options):
    address = home.address
    http = httpx2.AsyncClient(
        headers={"Authorization": f"Bearer {address['token']}"}, timeout=PATIENCE, trust_env=False
    )
    return connected(streamable_http_client(f"{address['url']}/mcp", http_client=http), **options)
