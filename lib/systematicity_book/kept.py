"""Chapters' results, kept as plain data: one JSON file for each chapter and choice of settings."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import nbformat
import yaml

from systematicity._run.listener import MODERN
from systematicity._run.record import COLUMNS
from systematicity._run.source import digest
from systematicity.files import write_whole

from .jobs import Job
from .keys import Key

FOLDER = ".systematicity-results"
FORMAT = 3  # docs/building.md says what 1 and 2 lacked


@dataclass(frozen=True)
class Result:
    key: Key
    values: str  # the settings that are not the standard ones, in YAML
    quick: bool
    seconds: float
    finished: str  # in UTC
    cells: list[Any]  # the executed code cells, with their figures
    claims: list[list[Any]]
    files: dict[str, str]  # figures' data, tables and vector figures, in base 64
    written: dict[str, str] = field(default_factory=dict)  # files that its cells wrote, likewise
    reads: list[list[str]] = field(default_factory=list)  # as systematicity._run.listener has them
    flags: list[str] = field(default_factory=list)  # the passages that it contradicts
    report: bool = False  # whether it ran on a reader's own files


def settings_of(job: Job) -> str:
    return yaml.safe_dump(job.unusual)


class Results:
    """The results in one output folder. A run replaces only the one with the same settings."""

    def __init__(self, output: Path) -> None:
        self.folder = output / FOLDER

    def _path(self, job: Job) -> Path:
        name = digest([settings_of(job), job.quick]) if job.unusual or job.quick else "standard"
        return self.folder / job.chapter.name / f"{name}.json"

    def has_file(self, job: Job) -> bool:
        return self._path(job).exists()

    def get(self, job: Job) -> Result | None:
        """The result with this job's settings, if one is kept and can be read."""
        return _read(self._path(job))

    def best(self, job: Job) -> tuple[Job, Result] | None:
        """This job's result or else the chapter's newest, with the job that it belongs to.

        A report on a reader's files stands in for nothing, or it would reach the site unasked.
        """
        others = sorted(self._path(job).parent.glob("*.json"), key=os.path.getmtime, reverse=True)
        for result in filter(None, map(_read, [self._path(job), *others])):
            its = Job(
                job.chapter, job.chapter.standard | yaml.safe_load(result.values), result.quick
            )
            if not (its.is_report or result.report):
                return its, result
        return None

    def put(self, job: Job, result: Result) -> None:
        path = self._path(job)
        content = asdict(result)
        path.parent.mkdir(parents=True, exist_ok=True)
        stored = {"format": FORMAT, "check": _check(content), "result": content}
        write_whole(path, json.dumps(stored))


def _check(content: dict[str, Any]) -> str:
    return digest(json.dumps(content))


def _read(path: Path) -> Result | None:
    try:
        stored = json.loads(path.read_text("utf-8"))
        content = stored["result"]
        if stored["format"] not in (1, 2, FORMAT) or stored["check"] != _check(content):
            return None
        if stored["format"] == 2:
            reads = content["reads"]
            content["reads"] = [
                ["package", r] if r == MODERN else ["file", f"book/{r}"] for r in reads
            ]
        claims = [row + [None] * (len(COLUMNS) - len(row)) for row in content["claims"]]
        return Result(**content | {"cells": nbformat.from_dict(content["cells"]), "claims": claims})
    except (OSError, ValueError, KeyError, TypeError):
        return None
