"""Adjust the assembled book for LaTeX."""

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx


def _drop_folded_code(tree: nodes.document) -> None:
    """Paper cannot fold, and the drawing code would bury the text."""
    for cell in list(tree.findall(nodes.container)):
        if "tag_hide-input" in cell["classes"]:
            for part in list(cell.findall(nodes.container)):
                if "cell_input" in part["classes"]:
                    part.parent.remove(part)


def _size_pictures(tree: nodes.document) -> None:
    for box in tree.findall(nodes.container):
        if "uq-card" in box["classes"]:
            for image in box.findall(nodes.image):
                image["width"] = "55%"
    for figure in tree.findall(nodes.figure):
        for image in figure.findall(nodes.image):
            # Sizes in screen pixels overrun the page; without them Sphinx shrinks to fit.
            image.attributes.pop("width", None)
            image.attributes.pop("height", None)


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
        book += [nodes.raw("", rf"\uqpart{{{toctree['caption']}}}", format="latex"), wrapper]


def adjust(app: Sphinx, tree: nodes.document, docname: str) -> None:
    if app.builder.format == "latex":
        _drop_folded_code(tree)
        _size_pictures(tree)
        _size_columns(tree)
        _arrange_parts(app, tree)
