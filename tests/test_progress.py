import time

import ipykernel  # noqa: F401  (as papermill's users do, outside any kernel)
import nbformat
from nbclient import execute

from systematicity._run.progress import with_progress

SLOW = """import time
from systematicity._run.progress import with_progress
done = list(with_progress(map(time.sleep, [1.1]), 1))"""


def test_a_script_keeps_progress_out_of_its_output(capsys):
    list(with_progress(map(time.sleep, [1.1]), 1))
    said = capsys.readouterr()
    assert said.out == "" and "1/1" in said.err


def test_a_notebook_gets_a_bar_that_is_cleared_and_no_red_box():
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(SLOW)])
    [output] = execute(notebook, kernel_name="python3").cells[0].outputs
    assert output.data == {"text/html": "<span></span>"}
