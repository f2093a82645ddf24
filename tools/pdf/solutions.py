"""Move the PDF's solutions to a chapter at the back, since paper cannot fold them."""

from itertools import count

from docutils import nodes
from sphinx import addnodes

# tools/site/markup.py puts these around each solution.
OPENING, CLOSING = r"\uqsolution", r"\uqendsolution"


def raw_latex(text: str) -> nodes.raw:
    return nodes.raw("", text, format="latex")


def _is(node: nodes.Node, marker: str) -> bool:
    return isinstance(node, nodes.raw) and node.astext().strip() == marker


def _take(opening: nodes.raw, number: int) -> list[nodes.Node]:
    """Cut a solution out, and leave a link to it."""
    exercise = opening.parent
    start = exercise.index(opening)
    end = next(i for i in range(start, len(exercise)) if _is(exercise[i], CLOSING))
    body = exercise[start + 1 : end]
    exercise[start : end + 1] = [raw_latex(rf"\uqtosolution{{{number}}}")]
    # Unlike a section, a rubric stays out of the contents.
    heading = nodes.rubric("", exercise[0].astext())
    return [
        raw_latex(r"\uqbeforesolution"),
        heading,
        raw_latex(rf"\uqtoexercise{{{number}}}"),
        *body,
    ]


def gather(book: nodes.section, root: str) -> None:
    chapter = nodes.section("", nodes.title("", "Solutions to the exercises"))
    pages = {page["docname"]: page for page in book.findall(addnodes.start_of_file)}
    numbers = count(1)
    for docname, page in ({root: book} | pages).items():
        source = page.next_node(nodes.section)
        section = nodes.section("", nodes.title("", source[0].astext()))
        for opening in list(source.findall(lambda node: _is(node, OPENING))):
            section += _take(opening, next(numbers))
        if len(section) > 1:
            # Sphinx names a label after the file that it stands in, and links expect the old name.
            chapter += addnodes.start_of_file("", section, docname=docname)
    if len(chapter) > 1:
        book += [raw_latex(r"\uqpart{Solutions}"), chapter]
