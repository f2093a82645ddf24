"""The build runs notebooks side by side, and never shows an output that it did not just make."""

import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from tools import notebooks
from tools.running import execution

# Neither notebook can finish unless the other is running.
MEET = """
import pathlib, time
pathlib.Path("{own}.started").touch()
for _ in range(600):
    if pathlib.Path("{other}.started").exists():
        break
    time.sleep(0.1)
else:
    raise TimeoutError
print("fresh")
"""


def stale(path, source):
    output = new_output("stream", name="stdout", text="stale\n")
    notebooks.write(new_notebook(cells=[new_code_cell(source, outputs=[output])]), path)
    return path


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(execution, "cpu_count", lambda: 2)


def test_notebooks_run_at_the_same_time(tmp_path):
    paths = [
        stale(tmp_path / f"{own}.ipynb", MEET.format(own=own, other=other))
        for own, other in ("ab", "ba")
    ]
    runs = execution.Runs(paths, tmp_path)
    for path in paths:
        assert [output.text for output in runs.notebook(path).cells[0].outputs] == ["fresh\n"]


def test_a_kernel_does_not_warn_about_encryption(tmp_path, capfd):
    path = stale(tmp_path / "a.ipynb", "print('fresh')")
    assert execution.Runs([path], tmp_path).notebook(path).cells[0].outputs[0].text == "fresh\n"
    assert "encrypt" not in "".join(capfd.readouterr()).lower()


def test_a_notebook_that_fails_is_reported_and_shows_nothing(tmp_path, caplog):
    path = stale(tmp_path / "a.ipynb", "1 / 0")
    assert execution.Runs([path], tmp_path).notebook(path).cells[0].outputs == []
    assert "a.ipynb failed" in caplog.text
