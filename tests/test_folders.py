"""An output folder, and a run's result, when something goes wrong."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from typer.testing import CliRunner

import orexis
from orexis.app.cli.main import app
from orexis.core.folders import claimed
from orexis.core.store import open_store

resource = pytest.importorskip("resource")

WITH_A_FIGURE = orexis.Study("Why?", "So.", [{"x": 1}], "Yes.", lambda figure: figure.set_size_inches(1, 1))


def cli(*words):
    return CliRunner().invoke(app, list(map(str, words)))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@contextmanager
def room_for(size):
    """No file can grow past `size` bytes."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_report_takes_away_the_last_ones_files_and_no_others(tmp_path):
    orexis.write_report(WITH_A_FIGURE, tmp_path)
    for name in ("study.svg", "notes.txt", "triangle.png"):
        (tmp_path / name).write_text("mine")
    orexis.write_report(orexis.study(), tmp_path)
    assert set(contents(tmp_path)) == {"report.html", "result.json", "study.svg", "notes.txt", "triangle.png"}


def test_a_users_file_is_kept_though_the_report_has_one_of_that_name(tmp_path, caplog):
    (tmp_path / "study.csv").write_text("mine")
    for _ in range(2):
        orexis.write_report(WITH_A_FIGURE, tmp_path)
    tables = {path.name: path.read_text() for path in tmp_path.glob("*.csv")}
    assert tables == {"study.csv": "mine", "study.orexis.csv": "x\n1\n"}
    assert "The report's is study.orexis.csv" in caplog.text


def test_a_file_of_the_last_report_is_kept_once_it_is_edited(tmp_path):
    orexis.write_report(WITH_A_FIGURE, tmp_path)
    (tmp_path / "study.csv").write_text("mine")
    orexis.write_report(WITH_A_FIGURE, tmp_path)
    tables = {path.name: path.read_text() for path in tmp_path.glob("*.csv")}
    assert tables == {"study.csv": "mine", "study.orexis.csv": "x\n1\n"}


def test_an_edited_page_is_kept_and_an_untouched_one_is_replaced(tmp_path):
    orexis.write_report(orexis.study(), tmp_path)
    page = orexis.write_report(WITH_A_FIGURE, tmp_path)
    assert not list(tmp_path.glob("*.kept-*"))
    page.write_bytes(edited := page.read_bytes().replace(b"Why?", b"But why?"))
    orexis.write_report(orexis.study(), tmp_path)
    assert (tmp_path / "report.kept-1.html").read_bytes() == edited


def test_a_users_own_page_and_result_are_set_aside(tmp_path):
    for name in ("report.html", "result.json", "result.kept-1.json"):
        (tmp_path / name).write_text(name)
    for _ in range(2):
        orexis.write_report(orexis.study(), tmp_path)
    kept = {name: content.decode() for name, content in contents(tmp_path).items() if ".kept" in name}
    assert kept == {
        "report.kept-1.html": "report.html",
        "result.kept-1.json": "result.kept-1.json",
        "result.kept-2.json": "result.json",
    }
    assert json.loads((tmp_path / "result.json").read_text()) == orexis.study().to_dict()


def test_a_report_with_no_listing_is_replaced_in_place(tmp_path):
    (tmp_path / "report.html").write_text("<footer>Orexis 0.1.0.</footer>")
    (tmp_path / "study.csv").write_text("old")
    orexis.write_report(WITH_A_FIGURE, tmp_path)
    assert [path.read_text() for path in tmp_path.glob("*.csv")] == ["x\n1\n"]


def test_on_a_full_disk_the_earlier_report_is_whole_and_the_result_is_printed(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    orexis.write_report(WITH_A_FIGURE, out := tmp_path / "out")
    before, listed = contents(out), orexis.study()
    with room_for(len(listed.to_json()) + 1):  # for the first file, and not for the page
        run = cli("study", "-o", out)
    assert (run.exit_code, contents(out)) == (2, before)
    assert run.stderr == f"Error: Can't write to {out}: File too large. The whole result is printed above, as JSON.\n"
    assert run.stdout == f"{listed}\n{listed.to_json()}\n"


def test_a_report_that_its_folder_refuses_goes_to_a_temporary_one(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "out/report.html").mkdir(parents=True)
    run = cli("study", "-o", tmp_path / "out")
    (page,) = tmp_path.glob("orexis-*/report.html")
    assert (run.exit_code, str(page) in run.stderr) == (2, True)
    assert json.loads(page.with_name("result.json").read_text()) == orexis.study().to_dict()


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_standard_output_does_not_cost_the_report(tmp_path):
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "orexis", "study", "-o", tmp_path]
        run = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (run.returncode, run.stderr) == (2, "Error: Can't write to standard output: No space left on device.\n")
    assert (tmp_path / "report.html").is_file()


def test_a_folder_in_use_is_refused_before_any_work(tmp_path, monkeypatch):
    monkeypatch.setattr(orexis, "evaluate", lambda *_, **__: pytest.fail("It ran."))
    with ThreadPoolExecutor(1) as other, open_store(tmp_path, {}):
        run = other.submit(cli, "evaluate", "bandit", "-o", tmp_path).result()
        with pytest.raises(orexis.InputError, match="Another run is using"):
            other.submit(orexis.write_report, WITH_A_FIGURE, tmp_path).result()
        orexis.write_report(WITH_A_FIGURE, tmp_path)  # its own run may
    assert run.exit_code == 2
    assert run.stderr == f"Error: Another run is using {tmp_path}. Wait for it, or choose another folder.\n"
    assert cli("study", "-o", tmp_path).exit_code == 0


def test_a_forked_worker_does_not_keep_a_killed_runs_folder(tmp_path):
    code = """
import os, sys
from orexis.core.folders import claimed
with claimed(sys.argv[1]):
    if os.fork() == 0:
        print(flush=True)
    sys.stdin.read()"""
    with subprocess.Popen([sys.executable, "-c", code, tmp_path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        assert cli("study", "-o", tmp_path).exit_code == 2
        run.kill()
        assert run.wait() == -signal.SIGKILL
        with claimed(tmp_path):
            pass


def test_a_folder_must_be_a_path():
    with pytest.raises(orexis.InputError, match="given by its path, not by None"):
        orexis.write_report(WITH_A_FIGURE, None)


def test_bad_input_leaves_no_folder_behind(tmp_path):
    assert cli("study", "none", "-o", tmp_path / "new/out").exit_code == 2
    assert contents(tmp_path) == {}


def test_a_store_that_runs_out_of_room_says_so_and_keeps_what_it_had(tmp_path):
    with open_store(tmp_path, {}) as store:
        store.put("first", b"kept")
        with pytest.raises(orexis.InputError, match=r"Is it full.*resumes"), room_for(100_000):
            store.put("second", os.urandom(200_000))
    with open_store(tmp_path, {}) as store:
        assert store.starting("") == {"first": b"kept"}


def test_a_store_that_cannot_be_written_says_why(tmp_path, monkeypatch):
    (tmp_path / "a/search.sqlite").mkdir(parents=True)
    with pytest.raises(orexis.InputError, match="Check its permissions"), open_store(tmp_path / "a", {}):
        pass
    with open_store(tmp_path, {}):
        pass
    connect = sqlite3.connect  # permissions don't bind root, so it is opened as another user would find it
    monkeypatch.setattr(sqlite3, "connect", lambda path, **how: connect(f"{path.as_uri()}?mode=ro", uri=True, **how))
    with pytest.raises(orexis.InputError, match="it is read-only"), open_store(tmp_path, {}):
        pass


@pytest.mark.parametrize(
    "fault", [MemoryError(), RuntimeError("can't start new thread"), ImportError("x.so: failed to map segment")]
)
def test_running_out_of_memory_ends_in_one_message(monkeypatch, fault):
    def fail(*_, **__):
        raise OSError("A library's own words") from fault

    monkeypatch.setattr(orexis, "evaluate", fail)
    run = cli("evaluate", "bandit")
    assert (run.exit_code, run.stderr.count("\n"), "ran out of memory" in run.stderr) == (2, 1, True)
