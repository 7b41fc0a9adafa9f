"""No kernel, worker or scratch folder outlives a build, however it ends."""

import json
import os
import signal
import sys
import time
from types import SimpleNamespace

import psutil
import pytest
from jupyter_client import KernelManager
from traitlets.config import Config

from systematicity._run import record
from systematicity_book import STAGING, cli, run_papermill
from systematicity_book.schedule import Task, progress

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
WORKER = """worker = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)'])
open(mark, 'w').write(f'{os.getpid()} {os.getppid()} {worker.pid}')
time.sleep(600)"""


def eventually(condition):
    for _ in range(600):
        if condition():
            return True
        time.sleep(0.1)
    return False


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_stopped_build_leaves_nothing_behind(book, name):
    build, pids = book.start(WORKER)
    book.build(status=1)
    assert "another build is using" in book.said.err
    for _ in range(20):  # an impatient user
        build.send_signal(getattr(signal, name))
        time.sleep(0.005)
    build.communicate(timeout=60)
    assert build.returncode in (130, -getattr(signal, name))
    assert eventually(lambda: all(map(gone, pids)) and not list(book.output.glob(f"{STAGING}*")))
    assert not (book.output / "html").exists()


@posix
def test_a_second_signal_does_not_cut_the_clearing_up_short(monkeypatch):
    done = []

    def run(options):
        try:
            signal.raise_signal(signal.SIGTERM)
            done.append("work")
        finally:
            signal.raise_signal(signal.SIGTERM)
            done.append("clearing up")

    monkeypatch.setattr(cli, "_run", run)
    assert cli.main(["build"]) == 130
    assert done == ["clearing up"]


@posix
def test_a_killed_kernel_is_named_and_takes_its_workers_along(book):
    build, pids = book.start(WORKER)
    os.kill(pids[0], signal.SIGKILL)
    _, said = build.communicate(timeout=60)
    assert "one failed in cell 3" in said and "Kernel died" in said
    assert all(map(gone, pids))


def test_chapters_run_in_this_python_whatever_the_users_kernel(plain, monkeypatch, tmp_path):
    (tmp_path / "kernels/python3").mkdir(parents=True)
    spec = {"argv": ["no-such-python"], "display_name": "Mine", "language": "python"}
    (tmp_path / "kernels/python3/kernel.json").write_text(json.dumps(spec))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    for name in f"{STAGING}dead", ".staging-mine":
        (plain.output / name).mkdir(parents=True)
    plain.write("one", f"import sys; assert sys.executable == {sys.executable!r}")
    assert "one" in plain.build("one")
    assert [path.name for path in plain.output.glob("*staging*")] == [".staging-mine"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems use TCP ports")
def test_a_kernel_needs_no_port_that_another_could_take(plain, tmp_path):
    seen = tmp_path / "connection.json"
    code = "import ipykernel, shutil\n"
    plain.write("one", code + f"shutil.copy(ipykernel.get_connection_file(), {str(seen)!r})")
    connections = []
    for _ in range(2):
        plain.build("one", "--fresh")
        connections.append(json.loads(seen.read_text()))
    assert [connection["transport"] for connection in connections] == ["ipc", "ipc"]
    assert connections[0]["ip"] != connections[1]["ip"]


def test_chapters_stay_out_of_the_users_ipython_history(plain, monkeypatch, tmp_path):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    plain.build("one")
    assert (tmp_path / "ipython/profile_default").is_dir()
    assert not list(tmp_path.glob("ipython/**/history.sqlite"))


def test_a_kernel_that_cannot_start_says_why(plain, monkeypatch, tmp_path):
    (tmp_path / "ipykernel_launcher.py").write_text("raise OSError('a broken install')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    plain.build("one", status=1)
    assert "one failed" in plain.said.err
    assert "OSError: a broken install" in plain.said.err


def test_off_linux_each_kernel_gets_ports_of_its_own_and_starts_on_them(monkeypatch):
    monkeypatch.setattr(run_papermill, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(run_papermill, "PORTS", range(8100, 8194, 6))
    with run_papermill.connection() as first, run_papermill.connection() as second:
        assert set(first.values()) & set(second.values()) == {False}
        manager, client = start_new_kernel_with(second)
        try:
            assert client.shell_port == second["shell_port"]
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)


def start_new_kernel_with(sockets):
    manager = KernelManager(config=Config(KernelManager=sockets))
    manager.start_kernel()
    client = manager.client()
    client.start_channels()
    client.wait_for_ready(timeout=120)
    return manager, client


def test_progress_gives_facts_and_no_forecast(tmp_path):
    """The first call of a sweep may take longer than all the rest."""
    task = Task("levels", "", tmp_path, print, 340)
    task.started = time.monotonic() - 300
    record.post(tmp_path, "progress", [1, 25, 30])
    said = "levels: 5 min so far, 1 of 25 runs of a sweep; the last time it took 6 min"
    assert progress(task) == said
