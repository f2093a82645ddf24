"""Write the chapters that have exercises, without their solutions."""

import argparse
from pathlib import Path

from tools import notebooks


def write_all(folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    written = []
    for path in notebooks.paths():
        notebook = notebooks.read(path)
        kept = [cell for cell in notebook.cells if not notebooks.tagged(cell, "solution")]
        if len(kept) < len(notebook.cells):
            notebook.cells = kept
            notebooks.write(notebook, folder / path.name)
            written.append(folder / path.name)
    return written


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.students", description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    if folder.resolve() == notebooks.CHAPTERS:
        parser.error("that would overwrite the chapters; name another folder")
    for path in write_all(folder):
        print(path)


if __name__ == "__main__":
    main()
