"""What the site offers to take away: student copies, slides, the poster and the PDF."""

import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

import nbformat

from tools import notebooks
from tools.handouts import poster, slides, students
from tools.notebooks import CHAPTERS, FIGURES, ROOT, Node

PDF = ROOT / "_build" / "book.pdf"


def has_pdf() -> bool:
    """Whether `make pdf` has run since the book last changed. An older PDF would mislead."""
    sources = [*CHAPTERS.glob("*.*"), *FIGURES.glob("*.*"), ROOT / "_toc.yml"]
    changed = max(file.stat().st_mtime for file in sources if not file.name.startswith("."))
    return PDF.exists() and PDF.stat().st_mtime >= changed


def _link(text: str, path: str) -> str:
    # In HTML, since Sphinx would look for the file before it is written.
    return f'<a href="../{path}" download>{text}</a>'


def _sheet() -> str:
    files = [_link(f.suffix[1:].upper(), f"poster/{f.name}") for f in (poster.PDF, poster.SVG)]
    return " or ".join(files)


def poster_links() -> Iterator[str]:
    """The line that stands in a page for ``<!-- generated: poster -->``."""
    yield f"```{{raw}} html\n<p>Download it as one sheet of A4, in {_sheet()}.</p>\n```"


def downloads() -> Iterator[str]:
    """The list that stands in a page for ``<!-- generated: downloads -->``."""
    items = [
        f"{_link('All student copies', 'students.zip')} (zip): the notebooks without their"
        " solutions and answers, the pages that they link to, and the library."
    ]
    if slides.can_write():
        items.append(
            f"{_link('Slides for every chapter', 'slides.zip')} (zip of PowerPoint files), with"
            " notes for the speaker."
        )
    items.append(f"The book on one sheet of A4, as {_sheet()}.")
    if has_pdf():
        items.append(f"{_link('The whole book', PDF.name)} (PDF), with the solutions at the back.")
    listed = "".join(f"<li><p>{item}</p></li>" for item in items)
    yield f'```{{raw}} html\n<ul class="simple">{listed}</ul>\n```'
    yield "```{raw} latex\n\\par The student copies and the slides are on the site.\\par\n```"


def of_chapter(notebook: Node, stem: str) -> str:
    """The links above a chapter's exercises."""
    links = [
        _link("this chapter without the solutions", f"students/{stem}.ipynb"),
        _link("all chapters, with working links", "students.zip"),
    ]
    if slides.can_write() and slides.teaches(notebook):
        links.append(_link("this chapter’s slides", f"slides/{stem}.pptx"))
    return f"Download: {' · '.join(links)}"


def write(site: Path, pages: Mapping[str, str]) -> None:
    """Write what the links lead to. `pages` has the text of each notebook and page, as built."""
    for name in ("students", "slides", "poster"):
        shutil.rmtree(site / name, ignore_errors=True)
    shutil.copytree(poster.PDF.parent, site / "poster")
    if has_pdf():
        shutil.copyfile(PDF, site / PDF.name)
    students.write_all(site / "students", pages, site)
    shutil.make_archive(str(site / "students"), "zip", site, "students")
    if slides.can_write():
        built = {p.stem: nbformat.reads(pages[p.stem], 4) for p in notebooks.in_reading_order()}
        slides.write_all(built, site / "slides")
        shutil.make_archive(str(site / "slides"), "zip", site, "slides")
