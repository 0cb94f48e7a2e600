"""A Function in a file: the excerpt of the statements that it needs, and merging a new one in."""

from __future__ import annotations

import ast
import symtable
from collections.abc import Collection

from .._capture.names import bound_name
from .._source.definition import SCRATCH
from .text import File, argument, string

_IMPORT = ast.Import | ast.ImportFrom
_DEFINITION = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def bound(statement: ast.AST) -> set[str]:
    """The globals that it makes or changes."""
    if isinstance(statement, _DEFINITION):
        return {statement.name}
    if isinstance(statement, ast.alias):
        return {bound_name(statement)}
    if isinstance(statement, ast.Name | ast.Subscript | ast.Attribute) and isinstance(
        statement.ctx, ast.Store
    ):
        return {next(node.id for node in ast.walk(statement) if isinstance(node, ast.Name))}
    if isinstance(statement, ast.expr) and not isinstance(statement, ast.Tuple | ast.List | ast.Starred):
        return set()
    return set().union(*map(bound, ast.iter_child_nodes(statement)))


def used(statement: ast.AST) -> set[str]:
    """The globals that it may read."""
    top, found = symtable.symtable(ast.unparse(statement), SCRATCH, "exec"), set[str]()
    pending = [top]
    while pending:
        table = pending.pop()
        symbols = (one for one in table.get_symbols() if one.is_referenced())
        found.update(one.get_name() for one in symbols if table is top or one.is_global())
        pending += table.get_children()
    # A comprehension's variables are listed among those of the scope around it.
    return found - ({one.get_name() for one in top.get_symbols() if one.is_assigned()} - bound(statement))


def _changed(statement: ast.stmt) -> set[str]:
    """Also what it calls a method of for nothing but the effect, as in `FACTORS.update(...)`."""
    called = getattr(statement.value, "func", None) if isinstance(statement, ast.Expr) else None
    owner = called.value if isinstance(called, ast.Attribute) else None
    return {owner.id} if isinstance(owner, ast.Name) else bound(statement)


def _is_guard(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and "__name__" in used(statement.test)


def _keys(statement: ast.stmt) -> set[str]:
    """Those that a `def` is decorated with."""
    calls = (one for one in getattr(statement, "decorator_list", ()) if isinstance(one, ast.Call))
    keys = (string(argument(call, "key")) for call in calls)
    return set(filter(None, keys)) if isinstance(statement, ast.FunctionDef) else set()


def definition(file: File, key: str) -> ast.FunctionDef | None:
    """It is found by its decorator's key, and never by its Python name."""
    return next(
        (one for one in reversed(file.tree.body) if isinstance(one, ast.FunctionDef) and key in _keys(one)),
        None,
    )


def _needed(file: File, function: ast.stmt) -> list[ast.stmt]:
    modules = set[str]().union(*(bound(one) for one in file.tree.body if isinstance(one, _IMPORT)))
    others = {one: bound(one) | _changed(one) - modules for one in file.tree.body if not _is_guard(one)}
    needed, pending = {function}, [function]
    while pending:
        wanted = used(pending.pop()) | {"*", "annotations"}
        pending += (found := [one for one, names in others.items() if names & wanted and one not in needed])
        needed.update(found)
    return [one for one in file.tree.body if one in needed]


def excerpt(file: File, function: ast.stmt) -> str:
    """A module of the file's own lines, with the Function and all that it uses."""
    text, last = "", None
    for statement in _needed(file, function):
        is_apart = isinstance(statement, _DEFINITION) or isinstance(last, _DEFINITION)
        gap = (
            ""
            if last is None
            else "\n\n"
            if is_apart
            else "\n" * (isinstance(last, _IMPORT) != isinstance(statement, _IMPORT))
        )
        text, last = text + gap + file.paragraph(statement), statement
    return text


def add_import(file: File, statement: ast.Import | ast.ImportFrom) -> None:
    """Only those of its names that the file does not import in the same way."""

    def meanings(one: ast.Import | ast.ImportFrom) -> list[tuple[str | None, str, str | None]]:
        return [(getattr(one, "module", None), alias.name, alias.asname) for alias in one.names]

    imports = [one for one in file.tree.body if isinstance(one, _IMPORT)]
    known = {meaning for one in imports for meaning in meanings(one)}
    statement.names = [
        alias
        for alias, meaning in zip(statement.names, meanings(statement), strict=True)
        if meaning not in known
    ]
    for other in file.tree.body:
        if (taken := bound(other) & bound(statement)) and not isinstance(other, ast.Import):
            raise file.refuse(
                other, f"`{min(taken)}` means something else here", "import it under another name"
            )
    if statement.names:
        leading = [one for one in imports if getattr(one, "module", None) != "__future__"]
        file.insert_before((leading or file.tree.body)[0], ast.unparse(statement))


def _refuse_if_shared(file: File, statement: ast.stmt, key: str, rewritten: Collection[str]) -> None:
    """Another Function must not change unseen, nor a Flow that is given one of this one's constants."""
    own, names = definition(file, key), bound(statement)
    needed = _needed(file, own) if own else []
    for other in (one for one in file.tree.body if one not in needed and not _is_guard(one)):
        if keys := _keys(other):
            is_user = keys.isdisjoint(rewritten) and statement in _needed(file, other)
        else:
            is_user = (
                not isinstance(statement, _DEFINITION)
                and not isinstance(other, _DEFINITION)
                and bool(used(other) & names)
            )
        if is_user:
            message = f"this also uses `{min(names)}`, and would change with it"
            raise file.refuse(
                other, message, "give the Function's own a new name, or make this change in the file itself"
            )


def merge(file: File, draft: File, key: str, line: int, rewritten: Collection[str]) -> str:
    """Makes the file define the Function as `draft` does, above `line` if it is new. Returns its name."""
    new = definition(draft, key)
    if new is None:
        raise draft.refuse(
            draft.tree.body[0],
            f"no top-level `def` is decorated with `key={key!r}`",
            "write the key there as a literal",
        )
    old = definition(file, key)
    own = set().union(*map(bound, _needed(file, old))) if old else set()
    # Edits above it change its index, but not how far it is from the end.
    anchor = next(
        index
        for index, one in enumerate(file.tree.body)
        if one is old or (not old and (one.end_lineno or 0) >= line)
    ) - len(file.tree.body)
    for statement in draft.tree.body:
        text, names = draft.paragraph(statement), bound(statement)
        rivals = [one for one in file.tree.body if bound(one) & names and not _is_guard(one)]
        if isinstance(statement, _IMPORT):
            add_import(file, statement)
        elif (
            statement is new
            or _is_guard(statement)
            or (string(getattr(statement, "value", None)) and isinstance(statement, ast.Expr))
        ) or any(file.paragraph(one) == text for one in file.tree.body):
            continue
        elif len(rivals) == 1 and names <= own:
            if ast.dump(rivals[0]) != ast.dump(statement):
                _refuse_if_shared(file, rivals[0], key, rewritten)
            file.replace_paragraph(rivals[0], text)
        elif not rivals:
            file.insert_before(file.tree.body[anchor], text + "\n\n")
        elif ast.dump(rivals[-1]) != ast.dump(statement):
            raise file.refuse(
                rivals[0],
                f"`{min(names & bound(rivals[0]))}` means something else here",
                "use another name in the Function's source",
            )
    if (old := definition(file, key)) and ast.dump(old) != ast.dump(new):
        _refuse_if_shared(file, old, key, rewritten)
    _put(file, new, draft.paragraph(new), key, anchor)
    return new.name


def _put(file: File, new: ast.FunctionDef, text: str, key: str, anchor: int) -> None:
    old = definition(file, key)
    if rival := next((one for one in file.tree.body if new.name in bound(one) and one is not old), None):
        raise file.refuse(rival, f"`{new.name}` means something else here", "give the `def` another name")
    if old is None:
        return file.insert_before(file.tree.body[anchor], text + "\n\n")
    if file.paragraph(old) != text:
        file.replace_paragraph(old, text)
    users = (one for one in file.tree.body if old.name != new.name and old.name in used(one))
    file.splice(
        (file.span(node), new.name)
        for one in users
        for node in ast.walk(one)
        if isinstance(node, ast.Name) and node.id == old.name
    )
