"""The half of px.Client that changes saved Flows and Functions, by a plan and then an apply."""

from __future__ import annotations

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any

from .. import _keys
from .._errors import Error
from .._flow import Flow
from .._places import caller
from .._values import Json, dumps, dumps_entries
from ._artifacts import uploader
from ._documents import FlowDocument
from ._native import Connection
from ._plans import FunctionDescription, FunctionSummary, Plan, SavedFlow

_PAGE = 1000


def _query(**parameters: object) -> str:
    from urllib.parse import urlencode

    return "?" + urlencode({name: value for name, value in parameters.items() if value is not None})


def _key(named: str | Flow | FlowDocument, what: str = "Flow") -> str:
    return _keys.checked(getattr(named, "key", named), what, caller())


class Editing(ABC):
    _connection: Connection
    _scope: Json
    # By Flow key: the document that this client saved last, and its revision.
    _saved: dict[str, tuple[FlowDocument, str]]

    @abstractmethod
    def save(self, flow: Flow | FlowDocument) -> SavedFlow: ...

    def _ask(self, method: str, route: str, body: object = None) -> Any:
        return json.loads(self._connection.ask(method, route, None if body is None else dumps(body)))

    def _flow_change(self, flow: str | Flow | FlowDocument, commands: Iterable[Mapping[str, Any]]) -> Json:
        listed, key = [dict(command) for command in commands], _key(flow)
        change: Json = {
            "target": {"scope": self._scope, "flowKey": key},
            "expectedGeneration": 0,
            "commands": listed,
            "origin": "sdk",
        }
        if listed and listed[0].get("kind") == "CreateFlow":
            return change
        if isinstance(flow, Flow):
            revision_ref, generation = self.save(flow)
        else:
            [head] = self._ask("GET", f"/flows/{key}/history?limit=1")
            revision_ref, generation = getattr(flow, "revision_ref", head["revisionRef"]), head["generation"]
        change["target"]["revisionRef"], change["expectedGeneration"] = revision_ref, generation
        return change

    def _apply(self, what: str, plan: Plan, command_id: str | None) -> Json:
        if not isinstance(plan, Plan) or ("target" in plan._change) != (what == "flow"):
            raise TypeError(f"apply_{what}_change takes the px.Plan of a change to a {what.title()}")
        self._saved.clear()
        apply = {
            "commandId": command_id or os.urandom(16).hex(),
            "planDigest": plan.digest,
            "change": plan._change,
        }
        applied: Json = self._ask("POST", f"/v1/{what}-changes/apply", apply)
        return applied

    def plan_flow_change(
        self, flow: str | Flow | FlowDocument, commands: Iterable[Mapping[str, Any]]
    ) -> Plan:
        """Checks commands against the head of the Flow with that key, and changes nothing.

        A px.Flow is saved first. A px.FlowDocument must still be the head.
        """
        change = self._flow_change(flow, commands)
        return Plan(change, self._ask("POST", "/v1/flow-changes/plan", change))

    def apply_flow_change(self, plan: Plan, *, command_id: str | None = None) -> SavedFlow:
        """Saves all that the plan showed, or nothing if any of it has changed since."""
        applied = self._apply("flow", plan, command_id)
        return SavedFlow(applied["newRevisionRef"], applied["newGeneration"])

    def search_functions(self, query: str = "") -> list[FunctionSummary]:
        """The Project's Functions in whose key, label or description a word begins with each of these."""
        found: list[FunctionSummary] = []
        while True:
            page = self._ask(
                "GET",
                "/search"
                + _query(kind="function", query=query, limit=_PAGE, after=found[-1].key if found else None),
            )
            found += (
                FunctionSummary(one["key"], one["ref"], one["label"], one["description"]) for one in page
            )
            if len(page) < _PAGE:
                return found

    def describe_function(self, key: str, version_ref: str | None = None) -> FunctionDescription:
        """Its ports, source, versions and usages. By default, of its current version."""
        found = self._ask("GET", f"/functions/{_key(key, 'Function')}{_query(versionRef=version_ref)}")
        return FunctionDescription(
            *(found[name] for name in ("target", "descriptor", "source", "isWhole", "versions", "usages"))
        )

    def plan_function_source_change(
        self,
        key: str,
        source: str,
        *,
        base: FunctionDescription | None = None,
        flow_changes: Mapping[str, Iterable[Mapping[str, Any]]] | None = None,
    ) -> Plan:
        """Evaluates a module that defines the Function `key` in the sandbox, and changes nothing.

        It makes a new Function, or the version after `base`, to which every Node that pins that moves. By
        default `base` is the current version. A `base` with another key is branched from. `flow_changes` has
        commands that must be saved together with it, by Flow.
        """
        command: Json = {
            "kind": "CreateProjectFunction",
            "draft": {"functionKey": _key(key, "Function"), "source": source},
        }
        try:
            base = base or self.describe_function(key)
        except Error as error:
            if error.code != "PX_FUNCTION_NOT_FOUND":
                raise
        if base and base.target["functionKey"] == key:
            command |= {
                "kind": "CreateFunctionVersion",
                "base": base.target,
                "referencePolicy": "all_current_usages",
            }
        elif base:
            command |= {"kind": "BranchProjectFunction", "base": base.target}
        flows = [self._flow_change(flow, commands) for flow, commands in (flow_changes or {}).items()]
        change = {"scope": self._scope, "commands": [command], "flowChanges": flows, "origin": "sdk"}
        return Plan(change, self._ask("POST", "/v1/function-changes/plan", change))

    def apply_function_change(self, plan: Plan, *, command_id: str | None = None) -> Json:
        """Saves all that the plan showed, or nothing. Returns the new version, as `AddNode` takes it."""
        self._apply("function", plan, command_id)
        return next(iter(plan.targets.values()))

    def read_flow_input_draft(self, flow: str | Flow | FlowDocument) -> dict[str, Any]:
        """What you last put in the Flow's form, here or in Studio, as it was written."""
        return dict(self._ask("GET", f"/flows/{_key(flow)}/input-draft")["inputs"])

    def save_flow_input_draft(self, flow: str | Flow | FlowDocument, inputs: Mapping[str, object]) -> None:
        """Replaces that. Each value is checked, and any may be left out. It makes no revision and no Run."""
        if isinstance(flow, Flow):
            self.save(flow)
        body = b'{"inputs":%s}' % dumps_entries(inputs, uploader(self._connection))
        self._connection.ask("PUT", f"/flows/{_key(flow)}/input-draft", body)

    def copy_flow(self, key: str, to: str, *, revision: str | None = None) -> SavedFlow:
        """A new Flow with its own history, which commands change directly."""
        return SavedFlow(self._copy("Flow", key, to, revision), 0)

    def copy_report(self, key: str, to: str, *, revision: str | None = None) -> str:
        """A new Report with its own history, and no results or sign-offs. Returns its revision."""
        return self._copy("Report", key, to, revision)

    def _copy(self, what: str, key: str, to: str, revision: str | None) -> str:
        body = {"toKey": to} | ({"revisionRef": revision} if revision else {})
        return str(self._ask("POST", f"/{what.lower()}s/{_key(key, what)}/copy", body)["newRevisionRef"])

    def flow_history(self, key: str, *, before: int | None = None, limit: int = 100) -> list[Json]:
        """Its revisions below the generation `before`, newest first, each with who made it and how."""
        return list(self._ask("GET", f"/flows/{_key(key)}/history{_query(before=before, limit=limit)}"))

    def report_history(self, key: str, *, before: int | None = None, limit: int = 100) -> list[Json]:
        """The same, for a Report."""
        return list(
            self._ask("GET", f"/reports/{_key(key, 'Report')}/history{_query(before=before, limit=limit)}")
        )
