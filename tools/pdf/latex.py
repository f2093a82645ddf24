"""Adjust the assembled book for LaTeX."""

import re
from itertools import pairwise

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

from tools import notebooks
from tools.notebooks import Node
from tools.pdf import solutions, stills

TEST_SOURCE = "chapters/reference-tests"
# Pages of short entries, which are set in two columns.
ENTRIES = {"chapters/reference-glossary", "chapters/reference-bibliography"}
# Pages that exist to send the reader elsewhere, as the start page does.
SIGNPOSTS = {
    f"chapters/reference-{name}" for name in ("glossary", "instructors", "claims", "gallery")
}
SUMMARY = re.compile(r"<summary>(.*?)\.?</summary>\s*", re.DOTALL)


def _pages(tree: nodes.document, names: set[str]) -> list[addnodes.start_of_file]:
    return [page for page in tree.findall(addnodes.start_of_file) if page["docname"] in names]


def spell_out(notebook: Node) -> None:
    """Put into the text what only HTML would show, before LaTeX drops the HTML."""
    for cell, after in pairwise(notebook.cells):
        if notebooks.tagged(cell, "slider") and notebooks.tagged(after, "caption"):
            stills.spread(cell, after)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = SUMMARY.sub(r"\n\n**\1.** ", cell.source)


def _drop_test_source(tree: nodes.document) -> None:
    """The names of the tests stay, as plain text."""
    for page in _pages(tree, {TEST_SOURCE}):
        page.parent.remove(page)
    for link in list(tree.findall(nodes.reference)):
        if link.get("refuri", "").partition("#")[0] == f"%{TEST_SOURCE}":
            link.replace_self(nodes.inline("", link.astext()))


def _drop_folded_code(tree: nodes.document) -> None:
    """Paper cannot fold, and the drawing code would bury the text."""
    for cell in list(tree.findall(nodes.container)):
        if "tag_hide-input" in cell["classes"]:
            for part in list(cell.findall(nodes.container)):
                if "cell_input" in part["classes"]:
                    part.parent.remove(part)


def _drop_blanks(tree: nodes.document) -> None:
    """TeX leaves a line for an empty heading in a table, and for a figure's download links."""
    for entry in tree.findall(nodes.entry):
        if not entry.astext().strip():
            entry.clear()
    for legend in list(tree.findall(nodes.legend)):
        if all(isinstance(part, nodes.raw) for part in legend.children):
            legend.parent.remove(legend)


def _size_pictures(tree: nodes.document) -> None:
    for figure in tree.findall(nodes.figure):
        for image in figure.findall(nodes.image):
            # Sizes in screen pixels overrun the page, so book.sty sets them.
            image.attributes.pop("width", None)
            image.attributes.pop("height", None)


def _line_up_cards(tree: nodes.document) -> None:
    """Set the start page's linked pictures as a row of the gallery."""
    for row in list(tree.findall(nodes.container)):
        if "uq-cards" in row["classes"]:
            row["classes"] = ["uq-gallery"]
            for text in list(row.children):
                image = text.next_node(nodes.image)
                image.parent.remove(image)
                card = nodes.container("", nodes.paragraph("", "", image), classes=["uq-card"])
                row.replace(text, card)
                card += text


def _add_page_numbers(part: nodes.Element) -> None:
    for link in list(part.findall(nodes.reference)):
        if link.get("refuri", "").startswith("%"):
            docname, _, anchor = link["refuri"].removeprefix("%").partition("#")
            page = solutions.raw_latex(rf"\uqpage{{{docname}:{anchor or ':doc'}}}")
            link.parent.insert(link.parent.index(link) + 1, page)


def _set_in_columns(page: addnodes.start_of_file) -> None:
    chapter = page.next_node(nodes.section)
    first = chapter.first_child_matching_class(nodes.section)
    chapter.insert(first, solutions.raw_latex(r"\begin{uqentries}"))
    chapter += solutions.raw_latex(r"\end{uqentries}")


def _size_columns(tree: nodes.document) -> None:
    """Beside columns of prose, TeX makes a column of names narrower than its longest name."""
    for table in tree.findall(nodes.table):
        rows = [[entry.astext() for entry in row.children] for row in table.findall(nodes.row)]
        if "colwidths-given" in table["classes"] or max(len("".join(r)) for r in rows) < 100:
            continue
        table["classes"] = ["colwidths-given"]
        for spec, texts in zip(table.findall(nodes.colspec), zip(*rows, strict=True), strict=True):
            longest_word = max(map(len, " ".join(texts).split()), default=0)
            spec["colwidth"] = max(2 * longest_word + 4, min(max(map(len, texts)), 30))


def _arrange_parts(app: Sphinx, tree: nodes.document) -> None:
    """Make the start page a chapter, and each caption of _toc.yml a part.

    Sphinx takes the first heading for the book's title and its subsections for chapters.
    """
    start = tree.next_node(nodes.section)
    book = nodes.section("", nodes.title("", app.config.html_title))
    start.parent.replace(start, book)
    book += start
    wrappers = [n for n in start.findall(nodes.compound) if "toctree-wrapper" in n["classes"]]
    toctrees = app.env.get_doctree(app.config.root_doc).findall(addnodes.toctree)
    for wrapper, toctree in zip(wrappers, toctrees, strict=True):
        wrapper.parent.remove(wrapper)
        book += [solutions.raw_latex(rf"\uqpart{{{toctree['caption']}}}"), wrapper]
    _add_page_numbers(start)
    solutions.gather(book, app.config.root_doc)


def adjust(app: Sphinx, tree: nodes.document, docname: str) -> None:
    if app.builder.format == "latex":
        _drop_test_source(tree)
        _drop_folded_code(tree)
        _drop_blanks(tree)
        _size_pictures(tree)
        _line_up_cards(tree)
        _size_columns(tree)
        for page in _pages(tree, SIGNPOSTS):
            _add_page_numbers(page)
        for page in _pages(tree, ENTRIES):
            _set_in_columns(page)
        _arrange_parts(app, tree)
