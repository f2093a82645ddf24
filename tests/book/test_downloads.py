"""The site offers a download exactly when the build has it."""

import os

import pytest
from nbformat.v4 import new_markdown_cell, new_notebook

from tools.handouts import slides
from tools.site import downloads, markup


def offered():
    cells = [
        new_markdown_cell("<!-- generated: downloads -->\n> They are on the site."),
        new_markdown_cell("<!-- generated: poster -->"),
        new_markdown_cell("## What to remember", metadata={"slideshow": {"slide_type": "slide"}}),
        new_markdown_cell("## Exercises"),
    ]
    notebook = new_notebook(cells=cells)
    markup.add(notebook, "sums")
    return "".join(cell.source for cell in notebook.cells)


def test_the_pdf_is_offered_only_if_it_is_newer_than_the_chapters(tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "PDF", tmp_path / "book.pdf")
    assert "students.zip" in offered()
    assert "book.pdf" not in offered()
    downloads.PDF.touch()
    assert "book.pdf" in offered()
    os.utime(downloads.PDF, (0, 0))
    assert "book.pdf" not in offered()


@pytest.mark.parametrize("has_pandoc", [True, False])
def test_slides_are_offered_only_with_pandoc(has_pandoc, monkeypatch):
    monkeypatch.setattr(slides, "can_write", lambda: has_pandoc)
    assert ("slides.zip" in offered()) == ("sums.pptx" in offered()) == has_pandoc
