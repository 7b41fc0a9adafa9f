"""Put a finished build in the output folder, touching only files that builds wrote."""

import json
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path

from systematicity.files import replacing, write_whole

from . import BuildError
from .kept import FOLDER
from .processes import uninterrupted

MANIFEST = ".systematicity-files.json"


def written(output: Path) -> set[str]:
    """The names of the files that builds have put in the folder."""
    manifest = output / MANIFEST
    return set(json.loads(manifest.read_text())) if manifest.exists() else set()


def check_free(output: Path, names: Iterable[str]) -> None:
    """Refuse to replace a file that no build wrote."""
    for name in sorted(set(names) - written(output)):
        blockers = [output / name, *(p for p in (output / name).parents if not p.is_dir())]
        for path in blockers:
            if path.exists() or path.is_symlink():
                raise BuildError(
                    f"{path} was not written by a build; move it, or choose another --output"
                )


def publish(finished: dict[str, Path], output: Path, site: bool = True) -> None:
    """Move each file to its name under `output`, and remove the last build's leftovers.

    A report stays until its own chapter makes another, and without a new `site` the old one does.
    An earlier library stays too, for the notebooks that were downloaded with it.
    """
    check_free(output, finished)
    old = written(output)
    replaced = {tuple(name.split("/")[:2]) for name in finished}
    staying = {name for name in old if name.startswith("reports/") or not site}
    staying = {name for name in staying if tuple(name.split("/")[:2]) not in replaced}
    staying |= {name for name in old if name.startswith("html/_library/")}
    with uninterrupted():
        write_whole(output / MANIFEST, json.dumps(sorted(old | set(finished))))
        for name, file in finished.items():
            (output / name).parent.mkdir(parents=True, exist_ok=True)
            with replacing(output / name) as draft:
                shutil.move(file, draft)
        for name in old - set(finished) - staying:
            (output / name).unlink(missing_ok=True)
            with suppress(OSError):
                os.removedirs((output / name).parent)
        write_whole(output / MANIFEST, json.dumps(sorted(staying | set(finished))))


def save_old_site(output: Path, scratch: Path) -> Path | None:
    """Copy aside a site that has no kept results, and so could not be rendered again."""
    if (output / FOLDER).exists() or not (names := written(output)):
        return None
    for name in names:
        if (output / name).is_file():
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(output / name, scratch / name)
    places = (output / f"previous-site{f'-{n}' if n else ''}" for n in count())
    return scratch.rename(next(p for p in places if not p.exists())) if scratch.exists() else None
