"""Everything that a chapter's result depends on, hashed ingredient by ingredient."""

import platform
from collections.abc import Sequence
from functools import cache
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from systematicity._run import source
from systematicity._run.listener import MODERN, stamp, state
from systematicity._run.source import checksum, digest, visible_files

from .jobs import Job, is_run

Key = dict[str, str]
Reads = Sequence[Sequence[str]]  # kinds and names, as systematicity._run.listener explains them


class Keys:
    """Makes the keys of one build's jobs, from its own copy of the book in `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.library = source.library_digests()
        self.stamps = {path: stamp(path) for path in source.library_files()}

    def of(self, job: Job, reads: Reads = (), claims: object = None) -> Key:
        """Each ingredient is named as the build reports it: "the library changed"."""
        self.stamps = {path: stamp(path) for path in self._inputs(job)} | self.stamps
        found = [_content(kind, self.folder / name) for kind, name in reads]
        imported = (_providers().get(name, []) for kind, name in reads if kind == "package")
        packages = ["systematicity", *job.chapter.options.get("needs", ()), *sum(imported, [])]
        library = [item for item in self.library.items() if _uses(item[0], reads)]
        return {
            "its code": digest([cell.source for cell in job.cells if is_run(cell)]),
            "its parameters": digest([sorted(job.unusual.items()), job.notice]),
            "its input files": digest([*found, *map(checksum, self._inputs(job))]),
            "the library": digest(library),
            "Python's version": platform.python_version(),
            "a package's version": digest(_versions(packages)),
            "the other chapters' results": digest(claims),
        }

    def touched(self, job: Job, reads: Reads) -> list[Path]:
        """Those of the library's files and the job's that were written since its key was made."""
        library = [source.PACKAGE / name for name in self.library if _uses(name, reads)]
        return [p for p in [*library, *self._inputs(job)] if stamp(p) != self.stamps.get(p)]

    def _inputs(self, job: Job) -> list[Path]:
        """The files that its parameters name, and those in the folders that they name."""
        paths = [(self.folder / job.chapter.path).parent / path for path in job.paths]
        return [p / f for p in paths for f in (visible_files(p) if p.is_dir() else [Path()])]


def _content(kind: str, path: Path) -> object:
    """What a read would find now."""
    if kind == "file":
        return checksum(path) or bool(stamp(path))
    return state(kind, str(path)) if kind in ("exists", "listing") else None


def _uses(file: str, reads: Reads) -> bool:
    """Whether a run depends on this file of the library."""
    return not file.startswith("modern/") or any(name == MODERN for _, name in reads)


_providers = cache(metadata.packages_distributions)


def _versions(packages: list[str]) -> list[tuple[str, str]]:
    """Of these packages and of all that they require."""
    found = dict[str, str]()
    queue = list(packages)
    for name in queue:
        if name not in found:
            found[name], more = _describe(name)
            queue += more
    return sorted(found.items())


@cache
def _describe(package: str) -> tuple[str, list[str]]:
    """A package's version, and those that it cannot do without."""
    try:
        about = metadata.metadata(package)
    except metadata.PackageNotFoundError:
        return "", []
    needs = map(Requirement, about.get_all("Requires-Dist") or ())
    return about["Version"], [
        n.name for n in needs if not n.marker or n.marker.evaluate({"extra": ""})
    ]


def changes(kept: Key, now: Key, reads: Reads = ()) -> str:
    """Why a kept result cannot be reused, or nothing if it can."""
    if changed := [name for name in now if kept.get(name) != now[name]]:
        return f"{' and '.join(changed)} changed"
    unseen = [name for kind, name in reads if kind == "unseen"]
    return f"what it had from {unseen[0]} may have changed" if unseen else ""
