"""The sandbox's task: evaluates the user's file as it is, and then returns its texts as they should be."""

from __future__ import annotations

import inspect
import json
import os
import sys
from typing import Any

from .._errors import refusal
from .._flow import Flow
from .._runner.describe import choose, evaluate, reporting
from .._values import Json, dumps
from .block import Block, locations
from .definitions import definition, excerpt, merge
from .flows import FlowEdit
from .renames import rename
from .spelling import Spelling
from .text import File, argument


class Files:
    """Those that have been opened for editing, by their names below the folder."""

    def __init__(self, folder: str, edited: dict[str, str]) -> None:
        self._folder = folder
        # What each held on disk, unless an earlier task had edited it.
        self.read: dict[str, str] = {}
        self.open = {name: File(name, text) for name, text in edited.items()}

    def at(self, path: str) -> File:
        name = os.path.relpath(path, self._folder)
        if name not in self.open:
            try:
                with open(path, encoding="utf-8", newline="") as stream:
                    self.read[name] = stream.read()
                self.open[name] = File(name, self.read[name])
            except UnicodeDecodeError:
                raise refusal(
                    "PX_SOURCE_NOT_EDITABLE", f"{name} is not UTF-8", help="save it as UTF-8", location=name
                ) from None
        return self.open[name]

    def holding(self, flow: Flow, key: str) -> File | None:
        """The file that defines one of the Flow's Functions."""
        function = flow._functions.get(key)
        if function is None:
            return None
        file = self.at(inspect.unwrap(function).__code__.co_filename)
        if definition(file, key) is None:
            message = (
                f"the Function `{key}` is not a top-level `def` whose decorator has its key as a literal"
            )
            raise refusal(
                "PX_SOURCE_NOT_EDITABLE",
                message,
                help="make this change in the file itself",
                location=function._scope.location,
            )
        return file


def edit_source(request: bytes) -> bytes:
    """The host's `linked.rs` has the forms of the request and the answer."""
    parts, opened = json.loads(request), set[str]()
    folder = parts["folder"]

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(arguments[0], str | os.PathLike):
            opened.add(os.path.abspath(arguments[0]))

    sys.addaudithook(note)
    with reporting(folder):
        flow = choose(evaluate(folder, parts["file"]), parts["file"], parts["flowKey"])
        answer: Json = {"draft": json.loads(flow._draft()), "locations": locations(flow)}
        files = Files(folder, parts["edited"])
        if (
            (key := parts.get("excerpt"))
            and (file := files.holding(flow, key))
            and (found := definition(file, key))
        ):
            answer["excerpt"] = excerpt(file, found)
        if change := parts.get("change"):
            answer["hasNewCode"] = _change(files, flow, change)
        answer["edited"] = {name: [files.read.get(name, ""), file.text] for name, file in files.open.items()}
        # A module may have been loaded from its bytecode.
        opened.update(
            filter(None, (vars(module).get("__file__") for module in list(sys.modules.values()) if module))
        )
        names = (
            path for path in sorted(opened) if path.startswith(folder + "/") and not path.endswith(".pyc")
        )
        answer["read"] = [os.path.relpath(path, folder) for path in names if os.path.isfile(path)]
        return dumps(answer)


def _change(files: Files, flow: Flow, change: Json) -> bool:
    """Returns whether it has put any Function's code in a file."""
    block = Block(files.at(flow._namespace["__file__"]), flow)
    key = argument(block.declaration, "key", 0)
    spelling = Spelling(block.file, flow, flow._namespace, block.file.source(key or block.declaration)[0])
    has_new_code = False
    for function_key, text in change["functions"].items():
        file = files.holding(flow, function_key) or block.file
        before = file.text
        name = merge(file, File(f"{function_key}.py", text), function_key, block.declaration.lineno)
        has_new_code |= file.text != before
        if file is block.file:
            spelling.added[function_key] = name
    rename(block, spelling, change["renames"])
    FlowEdit(block, spelling, change["before"], change["after"], change["order"]).write()
    return has_new_code
