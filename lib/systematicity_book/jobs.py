"""A chapter with the settings to run it under, and the command line's way of giving them."""

import ast
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from systematicity._run.source import departures, plain

from . import BuildError
from .chapters import (
    Cell,
    Chapter,
    find_source,
    first_part,
    read_chapters,
    read_pages,
    select,
    tagged,
)

QUICK = "This is a quick build at toy size. Its numbers mean little, and no claim is judged."


@dataclass(frozen=True)
class Job:
    """`values` holds the parameters that differ from the chapter's defaults."""

    chapter: Chapter
    values: dict[str, Any] = field(default_factory=dict)
    quick: bool = False

    @property
    def settings(self) -> dict[str, Any]:
        return self.chapter.defaults | self.values

    @property
    def unusual(self) -> dict[str, Any]:
        """The settings that differ from the standard ones, whether by `-p` or by an edit."""
        standard = plain(self.chapter.standard)
        return {n: v for n, v in plain(self.settings).items() if v != standard.get(n)}

    @property
    def is_report(self) -> bool:
        """Whether it runs on a reader's own files."""
        return any(self.settings.get(name) for name in self.chapter.options.get("files", ()))

    @property
    def paths(self) -> list[str]:
        """The settings that name a file or may name a folder."""
        names = [*self.chapter.options.get("files", ()), *self.chapter.options.get("folders", ())]
        return [path for name in names if (path := self.settings.get(name))]

    @cached_property
    def cells(self) -> list[Cell]:
        """A report drops the cells tagged `example`, and any other run those tagged `report`."""
        unwanted = "example" if self.is_report else "report"
        for number, cell in enumerate(cells := deepcopy(self.chapter.notebook.cells), start=1):
            cell.metadata["number"] = number  # for messages
        return [cell for cell in cells if not tagged(cell, unwanted)]

    @property
    def notice(self) -> str:
        """What its page must say if this is not the standard experiment."""
        if self.quick:
            return QUICK
        if changed := ", ".join(departures(self.chapter.standard, self.settings)):
            return f"This run changes the standard {changed}, so no claim is judged."
        return ""


def is_run(cell: Cell) -> bool:
    """Whether a build executes the cell. An exercise's empty cell is the reader's."""
    return cell.cell_type == "code" and not tagged(cell, "exercise")


@dataclass(frozen=True)
class Order:
    """What a command asks for. `named` are the pages that it names; `site` is whether to render."""

    source: Path
    chapters: list[Chapter]
    jobs: list[Job]
    named: list[Path]
    site: bool

    @cached_property
    def opening(self) -> set[str]:
        """The chapters that a reader comes to first."""
        return first_part(self.source, [j.chapter for j in self.jobs if not j.chapter.is_summary])


def order(names: Sequence[str], given: Sequence[Sequence[str]], quick: bool, site: bool) -> Order:
    source = find_source()
    wanted = {Path(name).stem for name in names}
    contents = read_pages(source)
    chapters = read_chapters(source)
    jobs = plan(select(chapters, names, [page.name for page in contents]), given, quick)
    if not site and not (jobs := [job for job in jobs if job.is_report]):
        raise BuildError("--report-only needs a file of yours, as in: -p grammar my.pcfg")
    named = [page for page in contents if page.name in wanted]
    return Order(source, chapters, jobs, named, site)


def plan(chapters: list[Chapter], given: Sequence[Sequence[str]], quick: bool) -> list[Job]:
    """A job for each chapter, with those of the `given` parameters that it has."""
    valid = sorted({name for chapter in chapters for name in chapter.defaults})
    for name, _ in given:
        if name not in valid:
            raise BuildError(
                f"no chosen chapter has a parameter {name!r}; "
                f"they have: {', '.join(valid) or 'none'}"
            )
    jobs = []
    for chapter in chapters:
        values = dict(chapter.options.get("quick", {})) if quick else {}
        values |= {n: _value(chapter, n, text) for n, text in given if n in chapter.defaults}
        changed = {n: v for n, v in values.items() if v != chapter.defaults.get(n, v)}
        jobs.append(Job(chapter, changed, quick and not chapter.is_summary))
    return jobs


def _value(chapter: Chapter, name: str, text: str) -> Any:
    """Text from the command line, as the kind of value that the parameter's default is."""
    default = chapter.defaults[name]
    path = Path(text).expanduser()
    if name in chapter.options.get("files", ()) and text:
        if not path.is_file():
            raise BuildError(f"-p {name}: there is no file {text}")
        return str(path.resolve())
    if name in chapter.options.get("folders", ()) and text and path.is_dir():
        return str(path.resolve())
    if isinstance(default, str):
        return text
    try:
        # papermill takes parameters as YAML, which has lists but no tuples.
        value = yaml.safe_load(yaml.safe_dump(ast.literal_eval(text), sort_keys=False))
    except (ValueError, SyntaxError, TypeError, yaml.YAMLError):
        value = text
    if isinstance(default, list | tuple):
        kind, value = list, [value] if isinstance(value, int | float) else value
    else:
        kind = type(default)
    if default is not None and type(value) is not kind and (type(value), kind) != (int, float):
        raise BuildError(f"-p {name} takes a value like {default!r}, not {text!r}")
    return value
