"""Run one chapter with papermill."""

import base64
import json
import re
import sys
import time
from collections.abc import Mapping
from copy import deepcopy
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

import nbformat
import yaml

from systematicity._run import record
from systematicity._run.listener import state
from systematicity._run.source import installed_source, plain
from systematicity.files import write_whole
from systematicity.inputs import Unavailable

from . import BuildError
from .chapters import Cell
from .jobs import Job, is_run
from .kept import Result, settings_of
from .processes import Processes

KERNEL = "systematicity-build"
RECORD = ".run"  # the run's record, in its copy of the book
MOVED = re.compile(
    r"No module named 'systematicity\.|cannot import name '\w+' from 'systematicity"
    r"|module 'systematicity[\w.]*' has no attribute|failed to import .*'systematicity"
)
# The kernel starts and ends faster without its debugger, and with fewer collections of garbage.
LAUNCH = """import atexit, gc, runpy, sys
sys.modules["debugpy"] = None
gc.set_threshold(50_000)
atexit.register(gc.freeze)
runpy.run_module("ipykernel_launcher", run_name="__main__")"""
# One thread for each linear algebra library, so that results do not depend on the cores.
ONE_THREAD = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


def execute(
    job: Job,
    told: dict[str, Any],
    work: Path,
    output: Path,
    env: Mapping[str, str],
    processes: Processes,
) -> Result:
    """Execute the chapter in `work`, its own copy of the book. The caller fills in the key."""
    started = time.monotonic()
    path = work / job.chapter.path
    name = job.chapter.name
    notebook = deepcopy(job.chapter.notebook)
    root = work / RECORD
    notebook.cells = [cell for cell in job.cells if is_run(cell) or cell.cell_type != "code"]
    nbformat.write(notebook, path)
    formats = ["svg", "pdf"] if job.is_report else ["svg"]
    own = {"chapter": name, "standard": plain(job.chapter.standard), "formats": formats}
    (root / "build.json").write_text(json.dumps(told | own, default=list), "utf-8")
    (root / "parameters.yml").write_text(yaml.safe_dump(job.values), "utf-8")
    command = ["systematicity_book.run_papermill:main", job.chapter.path.as_posix(), KERNEL]
    command += [f"{RECORD}/parameters.yml"]
    env = {**env, **ONE_THREAD, **_own_kernel(root), record.RUN: str(root)}
    before = _times(work)
    succeeded, said = processes.python(command, work, env)
    if processes.closed:
        raise BuildError(f"{name} was stopped")
    try:
        cells = [c for c in nbformat.read(path, as_version=4).cells if c.cell_type == "code"]
    except ValueError:  # papermill could not save it
        succeeded = False
        cells = []
    # papermill takes sys.exit(0) for success, so each cell has to show that it ran.
    if not succeeded or not all(map(_completed, cells)):
        for error in (o for c in cells for o in c.outputs if o.get("ename") == "Unavailable"):
            raise Unavailable(error.evalue)
        cause = _cause(cells, said)
        raise BuildError(f"{name} failed{cause}{upgrade_hint(cause)}\n{keep(path, output)}")
    for cell in cells:
        if warnings := _stderr(cell):  # kept off the page, but not from the author
            print(f"{name}: {warnings}", file=sys.stderr)
        cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
        cell.metadata = {"tags": cell.metadata.tags}
    files = [file for kind in ("figures", "tables") for file in sorted(root.glob(f"{kind}/*"))]
    written = [file for file, at in _times(work).items() if at != before.get(file) and file != path]
    heard = {(kind, read) for kind, read, _ in record.entries(root, "reads") if kind != "wrote"}
    heard -= {(k, read) for kind, read in heard if kind == "made" for k in ("made", "file")}
    return Result(
        key={},
        values=settings_of(job),
        quick=job.quick,
        seconds=time.monotonic() - started,
        finished=f"{datetime.now(UTC):%Y-%m-%d %H:%M}",
        cells=cells,
        claims=record.entries(root, "claims"),
        files=_packed(files, root),
        written=_packed(written, work),
        reads=sorted(map(list, heard)),
        flags=record.entries(root, "flags"),
        report=job.is_report,
    )


def _times(work: Path) -> dict[Path, int]:
    files = (file for file in sorted(work.rglob("*")) if file.is_file())
    ours = {RECORD, "__pycache__"}
    return {f: f.stat().st_mtime_ns for f in files if not ours & set(f.relative_to(work).parts)}


def changed_since_read(work: Path) -> list[str]:
    """What is no longer as the run first found it, outside the book and not by its own doing."""
    entries = record.entries(work / RECORD, "reads")
    own = {name for kind, name, _ in entries if kind in ("wrote", "made")}
    changed = []
    for kind, name, then in entries:
        if kind == "listing" and then is not None:
            changed += [f"{name}/{entry}" for entry in set(then) ^ set(state(kind, name))]
        elif then is not None and state(kind, name) != then:
            changed.append(name)
    return [name for name in changed if name not in own]


def _packed(files: list[Path], root: Path) -> dict[str, str]:
    return {
        f.relative_to(root).as_posix(): base64.b64encode(f.read_bytes()).decode() for f in files
    }


def _own_kernel(work: Path) -> dict[str, str]:
    """Offer this very Python as a kernel, since a user's `python3` kernel may be another."""
    folder = work / "jupyter" / "kernels" / KERNEL
    folder.mkdir(parents=True)
    argv = [sys.executable, "-c", LAUNCH, "-f", "{connection_file}"]
    argv += ["--HistoryManager.hist_file=:memory:"]  # not in the user's own IPython history
    argv += ["--IPKernelApp.exec_lines=__import__('systematicity._run.record')._run.record.watch()"]
    spec = {"argv": argv, "display_name": "Python", "language": "python"}
    (folder / "kernel.json").write_text(json.dumps(spec))
    return {"JUPYTER_PATH": str(work / "jupyter")}


def _completed(cell: Cell) -> bool:
    status = cell.metadata.get("papermill", {}).get("status")
    return status == "completed" and all(o.output_type != "error" for o in cell.outputs)


def _stderr(cell: Cell) -> str:
    return "".join(o.text for o in cell.outputs if o.get("name") == "stderr").strip()


def _cause(cells: list[Cell], said: str) -> str:
    last_line = said.strip().rpartition("\n")[2]
    started = [cell for cell in cells if cell.metadata.get("papermill", {}).get("start_time")]
    if not started:
        # A kernel that could not start said why, some way above papermill's last line.
        return f":\n{said.strip() if 'Kernel' in last_line else last_line}"
    # papermill marks a cell as completed even if its kernel died in it.
    cell = next((cell for cell in started if not _completed(cell)), started[-1])
    errors = [f"{o.ename}: {o.evalue}" for o in cell.outputs if o.output_type == "error"]
    # A failing magic only prints its error, and a dead kernel says nothing at all.
    printed = "" if _completed(cell) else _stderr(cell)
    cause = re.sub(r"\x1b\[[\d;]*m", "", "".join(errors) or printed or last_line)
    if cause.startswith("SystemExit"):
        cause += " (a chapter must run to its last cell)"
    opening = cell.source.strip().partition("\n")[0]
    return f" in cell {cell.metadata.get('number', 'of parameters')} ({opening}):\n{cause}"


def upgrade_hint(fault: str) -> str:
    changes = installed_source() / "CHANGELOG.md"
    hint = f"\nIf this copy of the book is older than the library, {changes} says where names went."
    return hint if MOVED.search(fault) else ""


def keep(notebook: Path, output: Path) -> str:
    """Save a failed notebook beside any earlier ones, and say where."""
    names = (output / "failed" / f"{notebook.stem}{f'-{n}' if n else ''}.ipynb" for n in count())
    try:
        (output / "failed").mkdir(exist_ok=True)
        kept = next(name for name in names if not name.exists())
        write_whole(kept, notebook.read_bytes())
    except (OSError, ValueError) as error:
        return f"The notebook could not be kept: {error}"
    return f"The notebook is kept as {kept}"
