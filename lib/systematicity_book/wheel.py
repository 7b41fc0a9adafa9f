"""The installed package, packed as wheels again for the site to carry. That needs no checkout."""

import base64
import hashlib
import re
from importlib.metadata import distribution, version
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from systematicity._run import source

from .published import published

VERSION = version("systematicity").partition("+")[0]
WHEEL = f"systematicity-{VERSION}-py3-none-any.whl"
# Only a build needs these, so the wheel that notebooks install has them as its extra `site`.
SITE = "ipykernel jinja2 jupyter-book nbformat packaging pagefind papermill psutil pyyaml"
SITE += " sphinx-mathjax-offline traitlets"


def library_wheel() -> str:
    """Its place on the site. Its version names the library, so that pip replaces any other."""
    return f"_library/systematicity-{VERSION}+lib{source.fingerprint()}-py3-none-any.whl"


def write_wheels(site: Path) -> None:
    book = source.installed_source()
    files = {}
    for package in source.PACKAGE, Path(__file__).parent:
        for file in source.visible_files(package):
            if file.parts[0] != "_source":
                files[f"{package.name}/{file.as_posix()}"] = (package / file).read_bytes()
    changes = {Path(path.name): path.read_bytes() for path in book.glob("CHANGELOG.md")}
    for file, content in (published(book) | changes).items():
        files[f"systematicity/_source/{file.as_posix()}"] = content
    _pack(files, site / WHEEL, "")
    _pack(files, site / library_wheel(), "; extra == 'site'")


def _pack(files: dict[str, bytes], path: Path, marker: str) -> None:
    release = path.name.split("-")[1]
    installed = distribution("systematicity")
    names = "METADATA", "WHEEL", "entry_points.txt", "licenses/LICENSE"
    about = {name: installed.read_text(name) or "" for name in names}
    for old, new in [
        (r"^Version: .*\n(Provides-Extra: site\n)?", f"Version: {release}\nProvides-Extra: site\n"),
        (rf"^(Requires-Dist: ({SITE.replace(' ', '|')})(?![\w-])[^;\n]*).*", rf"\1{marker}"),
    ]:
        about["METADATA"] = re.sub(old, new, about["METADATA"], flags=re.MULTILINE)
    info = f"systematicity-{release}.dist-info"
    files = files | {f"{info}/{name}": text.encode() for name, text in about.items()}
    rows = [f'"{name}",sha256={_hash(data)},{len(data)}\n' for name, data in files.items()]
    files[f"{info}/RECORD"] = "".join([*rows, f"{info}/RECORD,,\n"]).encode()
    path.parent.mkdir(exist_ok=True)
    with ZipFile(path, "w") as wheel:
        for name, data in files.items():
            wheel.writestr(ZipInfo(name), data, ZIP_DEFLATED)


def _hash(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
