import os
from importlib.util import find_spec

import pytest

from systematicity_book.child import start_quickly

start_quickly()

# The tests fill the cores already, and idle threads of linear algebra would spin against them.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")

# Looking for docstring examples imports every module, and these need optional packages.
OPTIONAL = {"torch": "lib/systematicity/modern", "typst": "lib/systematicity_book/pdf.py"}
collect_ignore = [path for package, path in OPTIONAL.items() if not find_spec(package)]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a costly fixture go to one worker: a file's, and all that need the book."""
    for item in items:
        needs_book = "output" in getattr(item, "fixturenames", ())
        item.add_marker(pytest.mark.xdist_group("book" if needs_book else item.path.stem))
        if needs_book:
            item.add_marker(pytest.mark.needs_book)
