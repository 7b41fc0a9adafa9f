"""The `systematicity` command."""

import argparse
import io
import os
import re
import signal
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote

from systematicity.benchmark import command as tests

from . import STOP_SIGNALS, BuildError


def _address(text: str) -> str:
    """Quoted, since it goes into links and into a command line."""
    if text and not re.fullmatch(r"https?://[^/?#@\s]+(/[^?#]*)?", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form https://HOST/FOLDER/")
    return text and quote(text.removesuffix("index.html").rstrip("/"), safe=":/%[]") + "/"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="systematicity",
        description="Build or copy the book, or take its tests with your own model.",
    )
    commands = parser.add_subparsers(dest="command", required=True)
    builder = commands.add_parser("build", help="run what is out of date, and render the site")
    add = builder.add_argument
    add("chapters", nargs="*", metavar="CHAPTER", help="those to bring up to date (default: all)")
    add("--quick", action="store_true", help="run every cell at toy size")
    add("--fresh", action="store_true", help="run them even if results are kept")
    add(
        "-p",
        "--parameter",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a parameter in every chosen chapter that has it",
    )
    add("--output", type=Path, default="_build", metavar="DIR", help="where to (default: _build)")
    add(
        "--url",
        type=_address,
        default=os.environ.get("SYSTEMATICITY_URL", ""),
        help="where the site will be served; its notebooks install from there, and link to it",
    )
    add("--scheduler", metavar="ADDRESS", help="run sweeps on this Dask scheduler")
    add = builder.add_mutually_exclusive_group().add_argument
    add("--report-only", action="store_true", help="make the report on your files, and no site")
    add("--pdf", action="store_true", help="make the whole book a PDF too")
    add = commands.add_parser("copy", help="copy the book to edit; never overwrites").add_argument
    add("folder", type=Path)
    add("--students", action="store_true", help="copy the book here, less solutions and Answers")
    add = commands.add_parser("stamp", help="judge chapters at their present defaults").add_argument
    add("chapters", nargs="+", metavar="CHAPTER")
    tests.add_commands(commands)
    return parser


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    """argparse would take a value such as -ing or -1e-3 for a flag, so `-p` is read first."""
    rest = list(arguments)
    given = []
    while places := [i for i, word in enumerate(rest[:-2]) if word in ("-p", "--parameter")]:
        given.append(rest[places[0] + 1 : places[0] + 3])
        del rest[places[0] : places[0] + 3]
    options = _parser().parse_args(rest if rest[:1] == ["build"] else arguments)
    options.parameter = given + getattr(options, "parameter", [])
    return options


def _check_scheduler(address: str) -> None:
    try:
        from distributed import Client

        Client(address, timeout=10).close()
    except ImportError:
        raise BuildError('--scheduler needs Dask: in the checkout, pip install ".[dask]"') from None
    except (OSError, ValueError) as error:
        raise BuildError(f"no Dask scheduler answers at {address}: {error}") from None


def _build(options: argparse.Namespace) -> None:
    from .child import start_quickly
    from .jobs import order

    start_quickly()
    wanted = order(options.chapters, options.parameter, options.quick, not options.report_only)
    if options.scheduler:
        _check_scheduler(options.scheduler)
    if options.pdf and not (find_spec("typst") and find_spec("pypandoc")):
        raise BuildError("--pdf needs the package's `pdf` extra, which `make pdf` installs")
    from .pipeline import build

    build(wanted, options.output, options.scheduler, options.fresh, options.url, options.pdf)


def _run(options: argparse.Namespace) -> None:
    """Each command imports only what it needs."""
    if options.command in ("export", "score"):
        tests.run(options)
    elif not find_spec("papermill"):
        raise BuildError("a notebook installed the library alone; see the site's Downloads page")
    elif options.command == "build":
        _build(options)
    else:
        from .copies import copy_book, stamp

        if options.command == "copy":
            copy_book(options.folder, options.students)
        else:
            stamp(options.chapters)


def _interrupt(*_: object) -> None:
    """A second Ctrl-C must not cut short the clearing up after the first."""
    if not isinstance(sys.exception(), KeyboardInterrupt):
        raise KeyboardInterrupt


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # Windows would write to a file in its code page
            stream.reconfigure(
                encoding=None if stream.isatty() else "utf-8", errors="backslashreplace"
            )
    options = _parse(sys.argv[1:] if arguments is None else arguments)
    for number in STOP_SIGNALS:
        if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
            signal.signal(number, _interrupt)
    try:
        _run(options)
    except (ValueError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        after = " The site is unchanged, and the next build resumes."
        print("Interrupted." + (after if options.command == "build" else ""), file=sys.stderr)
        return 130
    return 0
