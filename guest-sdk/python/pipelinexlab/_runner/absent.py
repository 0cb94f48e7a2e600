"""Says in plain words why a module cannot be imported in the sandbox."""

from __future__ import annotations

import sys

_NEEDS = {
    "a C library that the sandbox lacks": "_bz2 _ctypes _dbm _gdbm _hashlib _lzma _uuid _zstd",
    "sockets; use `px.http`": "_ssl",
    "a terminal": "_curses _curses_panel readline termios",
    "a screen": "_tkinter idlelib tkinter turtle turtledemo",
    "other processes": "_multiprocessing _posixshmem _posixsubprocess _remote_debugging ensurepip venv",
    "threads": "_interpchannels _interpqueues _interpreters",
    "Unix": "fcntl grp mmap pwd resource syslog",
    "Windows or macOS": "_overlapped _scproxy _winapi _wmi msvcrt nt winreg winsound",
}


def explain(module: str) -> str:
    top, lack = module.partition(".")[0], f"the sandbox does not have the module `{module}`"
    for need, modules in _NEEDS.items():
        if top in modules.split():
            return f"{lack}, which needs {need}"
    if top in sys.stdlib_module_names or top in sys.modules:
        return lack
    ways = "with `pxlab dependency add`, or to `dependencies` in a package's pxpackage.toml"
    return f"{lack}; add its distribution {ways}, and import it by name in the Function"
