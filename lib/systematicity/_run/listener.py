"""What a process reads, as Python's audit events tell it, so that a build knows when to run again.

Each read is a kind and a name. A path is named from the run's copy of the book if it lies there.

| kind | the result depends on |
|---|---|
| file | its content, or its absence |
| exists | only whether it is there |
| listing | the names in the folder |
| package | the version of whatever provides this import |
| unseen | another program or machine, whose reads we cannot hear, so it is never reused |
| wrote | nothing, but a change to this file was the run's own |
| made | nothing, not even that this folder is there, since the run makes sure of that |
"""

import os
import re
import sys
import sysconfig
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from importlib.util import source_from_cache
from inspect import isbuiltin
from pathlib import Path
from stat import S_ISDIR
from types import FrameType
from typing import Any

MODERN = "systematicity.modern"  # named as a package, since few chapters depend on it
LIBRARY = Path(__file__).parents[1].as_posix() + "/"
PYTHON = (Path(sysconfig.get_path("stdlib")).as_posix() + "/", "<frozen ")
INSTALLED = re.compile(r"/(?:site|dist)-packages(?:/([^/.]*)|$)")
NO_INPUT = re.compile(
    r"^/(proc|sys|dev)(/|$)"
    r"|/__pycache__(/|$)|\.nb[ci]$|/huggingface/(.*/)?\."  # caches: Python's, Numba's, the hub's
    r"|[\n<]|^.{1000}"  # IPython asks whether each text that it displays is a file's name
)
STARTS = {"subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn"}
STARTS |= {"_winapi.CreateProcess", "_posixsubprocess.fork_exec"}
_stat = os.stat


def stamp(path: str | Path) -> list[int]:
    """When a file last changed. Unlike its content, that shows an edit that was undone."""
    with suppress(OSError, ValueError):
        about = _stat(path)
        return [about.st_mtime_ns, about.st_ctime_ns, about.st_size]
    return []


def state(kind: str, path: str) -> list[Any]:
    """Enough to tell whether a read of this kind would still find the same."""
    if kind == "listing":
        with suppress(OSError, ValueError):
            return sorted(n for n in os.listdir(path) if n[0] != "." and n != "__pycache__")
        return []
    with suppress(OSError, ValueError):
        is_folder = S_ISDIR(_stat(path).st_mode)
        return stamp(path) if kind == "file" and not is_folder else [True]
    return [False]


def _is_ours(frame: FrameType) -> bool:
    """Whether this code is a cell, a reader's module or the library."""
    file = frame.f_code.co_filename.replace(os.sep, "/")
    return file.startswith(LIBRARY) or not (file.startswith(PYTHON) or INSTALLED.search(file))


def _asker(frame: FrameType | None) -> str:
    """Whose doing an event is: the "library"'s, the "chapter"'s, a "package"'s, or "unknown".

    What a package reads as it is imported, such as its list of fonts, is its own affair.
    """
    while frame:
        file = frame.f_code.co_filename.replace(os.sep, "/")
        if _is_ours(frame) and frame.f_globals is not globals():
            return "library" if file.startswith(LIBRARY) else "chapter"
        if frame.f_code.co_name == "<module>" or "importlib" in file:
            return "package"
        if file.endswith("/loky/process_executor.py") and frame.f_code.co_name == "run":
            return "package"  # the thread that replaces a worker, whose start was heard
        frame = frame.f_back
    return "unknown"


class Listener:
    """Passes each read to `tell` once, with its `state`. `home` is the run's copy of the book."""

    def __init__(self, home: Path, tell: Callable[[list[Any]], None]) -> None:
        self.home, self.staging = home.as_posix() + "/", home.parent.as_posix() + "/"
        self.tell = tell
        self.told = set[tuple[str, str]]()

    def start(self) -> None:
        sys.addaudithook(self.hear)
        # Asking after a file raises no event. os.path asks through os.stat, except on Windows.
        for module, names in (os, ["stat", "access"]), (os.path, ["exists", "isfile", "isdir"]):
            for name in names:
                if isbuiltin(function := getattr(module, name)):
                    setattr(module, name, _audited(function, "systematicity.stat"))
        # Nor, before Python 3.14, does the way in which joblib and multiprocessing start workers.
        if posix := sys.modules.get("_posixsubprocess"):
            vars(posix)["fork_exec"] = _audited(posix.fork_exec, "_posixsubprocess.fork_exec")

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            if arguments[2] & (os.O_WRONLY | os.O_RDWR):
                self.path("wrote", arguments[0])
            if not arguments[2] & os.O_WRONLY:
                self.path("file", arguments[0], sys._getframe().f_back)
        elif event in ("systematicity.stat", "sqlite3.connect"):
            # Compiled code may go on to read the file unheard, as it does a model's weights.
            is_page = str(arguments[0]).endswith((".ipynb", ".md"))
            self.path("exists" if is_page else "file", arguments[0], sys._getframe().f_back)
        elif event in ("os.listdir", "os.scandir"):
            self.path("listing", arguments[0] or ".", sys._getframe().f_back)
        elif event in ("os.rename", "os.symlink"):
            self.path("wrote", arguments[1])
        elif event == "os.mkdir":
            self.path("made", arguments[0])
        elif event == "import":
            self.path("file", arguments[1])  # a compiled module's
            if (caller := sys._getframe().f_back) and _is_ours(caller):
                self.module(arguments[0].partition(".")[0])
        elif event in STARTS and _asker(sys._getframe().f_back) in ("chapter", "unknown"):
            self.note("unseen", "another program")  # the library's own workers listen too
        elif event == "socket.connect" and _asker(sys._getframe().f_back) == "chapter":
            self.note("unseen", "the network")  # what the library downloads is pinned

    def module(self, name: str) -> None:
        """An import would give something else if one of these places gained or lost it."""
        self.note("package", name)
        for folder in sys.path:
            self.path("exists", os.path.join(folder, f"{name}.py"))

    def path(self, kind: str, given: object, caller: FrameType | None = None) -> None:
        if not isinstance(given, str | bytes | os.PathLike):
            return
        try:
            path = os.path.abspath(os.fsdecode(given))
            path = (source_from_cache(path) if path.endswith(".pyc") else path).replace(os.sep, "/")
        except (OSError, ValueError):
            return
        if path.startswith(LIBRARY):  # which a result's key covers as a whole
            if path.startswith(f"{LIBRARY}modern/") and kind == "file":
                self.note("package", MODERN)
        elif found := INSTALLED.search(path):
            if path.endswith(".py") and kind == "file":
                self.note("package", found[1])
        elif self._is_input(path) and (path.endswith(".py") or _asker(caller) != "package"):
            self.note(kind, path.removeprefix(self.home))

    def _is_input(self, path: str) -> bool:
        if path.startswith(self.home):
            return not path.removeprefix(self.home).startswith(".") and not NO_INPUT.search(path)
        return not (f"{path}/".startswith((self.staging, *PYTHON)) or NO_INPUT.search(path))

    def note(self, kind: str, name: str) -> None:
        if (kind, name) not in self.told:
            self.told.add((kind, name))
            outside = os.path.isabs(name) and kind in ("file", "exists", "listing")
            self.tell([kind, name, state(kind, name) if outside else None])


def _audited(function: Callable[..., Any], event: str) -> Callable[..., Any]:
    @wraps(function)
    def asking(path: Any, *args: Any, **kwargs: Any) -> Any:
        sys.audit(event, path)
        return function(path, *args, **kwargs)

    return asking
