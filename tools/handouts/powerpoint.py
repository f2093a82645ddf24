"""Lay slides out in a PowerPoint file. Lengths are in points."""

import textwrap
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

from bs4 import Tag
from PIL import Image
from pptx import Presentation
from pptx.dml.color import RGBColor
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.util import Pt

from tools.handouts import typesetting
from tools.handouts.deck import Picture, Slide, one_by_one
from tools.site import credits


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float


PAGE, FOOTER = Box(0, 0, 960, 540), Box(36, 518, 888, 14)
TITLE, BODY = Box(36, 10, 888, 64), Box(36, 84, 888, 428)
BLUE, GREY = "005F96", "555555"
SIZES = (24, 22, 20, 18, 16)  # A slide's words take the largest at which they fit.
GAP = 0.6  # Between two blocks, in letters.


def _points(box: Box) -> list[Pt]:
    return [Pt(length) for length in box]


def _write(frame: Any, html: Tag | str, size: float, colour: str = "000000") -> Any:
    """Fill a text frame with one paragraph, keeping bold, italics, code and indices."""
    frame.word_wrap = True
    paragraph = frame.paragraphs[0]
    paragraph.alignment = PP_ALIGN.LEFT
    for piece in [html] if isinstance(html, str) else html.find_all(string=True):
        inside = {parent.name for parent in getattr(piece, "parents", [])}
        if piece == "\n" and "pre" not in inside:
            continue
        for number, line in enumerate(piece.split("\n")):
            if number:
                paragraph.add_line_break()
            run = paragraph.add_run()
            run.text, run.font.size = line, Pt(size)
            run.font.name = "Courier New" if "code" in inside else "Arial"
            run.font.bold, run.font.italic = bool(inside & {"strong", "th"}), "em" in inside
            run.font.color.rgb = RGBColor.from_string(BLUE if "strong" in inside else colour)
            if inside & {"sub", "sup"}:
                run.font._element.set("baseline", "30000" if "sup" in inside else "-25000")
    return paragraph


def _text(page: Any, box: Box, html: Tag | str, size: float, colour: str = "000000") -> None:
    frame = page.shapes.add_textbox(*_points(box)).text_frame
    frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
    _write(frame, html, size, colour)


def _picture(page: Any, box: Box, png: bytes, alt: str) -> None:
    """As large as fits, in the middle of the box."""
    width, height = Image.open(BytesIO(png)).size
    scale = min(box.width / width, box.height / height)
    place = Box(box.left + (box.width - scale * width) / 2, box.top, scale * width, scale * height)
    shape = page.shapes.add_picture(BytesIO(png), *_points(place))
    shape._element.nvPicPr.cNvPr.set("descr", alt)


def _lines(text: str, width: float, size: float) -> int:
    """Nothing tells where a program will break a line, so this takes Arial to be a little wide."""
    return max(1, len(textwrap.wrap(text, max(1, int(width / (0.475 * size))))))


def _grid(html: Tag, width: float, size: float) -> tuple[list[float], list[float]]:
    """The widths of a table's columns, and the heights of its rows."""
    rows = [[cell.get_text() for cell in row.select("th, td")] for row in html.select("tr")]
    # In letters. Long sentences wrap, so that they do not squeeze the short columns.
    wants = [
        5 + max(min(max(map(len, column[1:])), 55), min(len(column[0]), 16))
        for column in zip(*rows, strict=True)
    ]
    widths = [want * min(0.55 * size, width / sum(wants)) for want in wants]
    lines = [
        max(_lines(text, 0.9 * room - 14, size) for text, room in zip(row, widths, strict=True))
        for row in rows
    ]
    return widths, [1.2 * size * count + 8 for count in lines]


def _table(page: Any, box: Box, html: Tag, size: float) -> None:
    widths, heights = _grid(html, box.width, size)
    table = page.shapes.add_table(len(heights), len(widths), *_points(box)).table
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Pt(width)
    for row, height, source in zip(table.rows, heights, html.select("tr"), strict=True):
        row.height = Pt(height)
        for cell, words in zip(row.cells, source.select("th, td"), strict=True):
            colour = "FFFFFF" if words.name == "th" else "000000"
            paragraph = _write(cell.text_frame, words, size, colour)
            paragraph.font.size = Pt(size)
            if "right" in str(words.get("style")):
                paragraph.alignment = PP_ALIGN.RIGHT


class Block:
    """A paragraph, an item of a list, an equation, a table or some code."""

    def __init__(self, markdown: str, html: Tag) -> None:
        self.markdown, self.html = markdown, html
        self.png = typesetting.equation(markdown, SIZES[0]) if markdown[:2] == "$$" else None
        self.marker = "•" if html.ul else markdown.split()[0] if html.ol else ""

    def height(self, width: float, size: float) -> float:
        if self.png:
            wide, high = Image.open(BytesIO(self.png)).size
            return high * min(width / wide, 1.2 * size / SIZES[0] * 72 / typesetting.DPI)
        if self.html.table:
            return sum(_grid(self.html, width, 0.85 * size)[1])
        if self.html.pre:
            return 1.2 * 0.75 * size * len(self.html.pre.get_text().splitlines())
        return 1.2 * size * _lines(self.html.get_text().strip(), self._indented(width, size), size)

    def _indented(self, width: float, size: float) -> float:
        return width - 1.3 * size * bool(self.marker)

    def draw(self, page: Any, box: Box, size: float) -> None:
        if self.png:
            _picture(page, box, self.png, self.markdown.strip("$\n"))
        elif self.html.table:
            _table(page, box, self.html, 0.85 * size)
        else:
            width = self._indented(box.width, size)
            if self.marker:
                _text(page, box._replace(width=box.width - width), self.marker, size)
            place = box._replace(left=box.left + box.width - width, width=width)
            _text(page, place, self.html, 0.75 * size if self.html.pre else size)


def _height(blocks: list[Block], width: float, size: float) -> float:
    return sum(block.height(width, size) + GAP * size for block in blocks)


def _room(blocks: list[Block], picture: Picture | None) -> tuple[Box, Box, Box]:
    """The boxes of the title, the words and the picture, placed so as to leave it largest."""
    if not picture:
        return TITLE, BODY, BODY
    wide, high = Image.open(BytesIO(picture.png)).size
    if high > 0.9 * wide:  # It needs the whole height, so the title too goes beside it.
        left = Box(BODY.left, TITLE.top, 504 * wide / high, 504)
        title = Box(left.left + left.width + 20, TITLE.top, BODY.width - left.width - 20, 160)
        return title, title._replace(top=180, height=332), left
    needed = _height(blocks, BODY.width, 18)
    above = BODY._replace(height=BODY.height - needed)
    below = BODY._replace(top=BODY.top + above.height + 4, height=needed)
    left = BODY._replace(width=min(600, BODY.height * wide / high))
    right = BODY._replace(left=BODY.left + left.width + 20, width=BODY.width - left.width - 20)
    is_wide = above.height * wide / high >= left.width
    return (TITLE, below, above) if is_wide else (TITLE, right, left)


def _page(deck: Any, title: Tag | str, box: Box, size: float, credit: str) -> Any:
    page = deck.slides.add_slide(deck.slide_layouts.get_by_name("Title Only"))
    shape = page.shapes.title
    shape.left, shape.top, shape.width, shape.height = _points(box)
    shape.text_frame.margin_left, shape.text_frame.vertical_anchor = 0, MSO_ANCHOR.MIDDLE
    for run in _write(shape.text_frame, title, size, BLUE).runs:
        run.font.bold = True
    _text(page, FOOTER, credit, 10, GREY)
    return page


def _fill(page: Any, blocks: list[Block], box: Box) -> bool:
    """Whether the words fit."""
    fitting = [size for size in SIZES if _height(blocks, box.width, size) <= box.height + 1]
    size, top = max(fitting, default=SIZES[-1]), box.top
    for block in blocks:
        height = block.height(box.width, size)
        block.draw(page, box._replace(top=top, height=height), size)
        top += height + GAP * size
    return bool(fitting)


def _spoken(notes: list[Tag]) -> Iterator[str]:
    for note in notes:
        in_tex = note.select_one(".math.display")
        yield "(The equation.)" if in_tex else " ".join(note.get_text().split())


def _empty(title: str) -> Any:
    deck = Presentation()
    # Its layouts are for a narrower page, and an instructor may add slides from them.
    stretch = Pt(PAGE.width) / (deck.slide_width or 1)
    for layout in (*deck.slide_layouts, deck.slide_master):
        for shape in layout.placeholders:
            place = (
                round(shape.left * stretch),
                shape.top,
                round(shape.width * stretch),
                shape.height,
            )
            shape.left, shape.top, shape.width, shape.height = place
    deck.slide_width, deck.slide_height = _points(PAGE)[2:]
    about = deck.core_properties
    about.title, about.author = title, "The uqlib contributors"
    about.last_modified_by = about.comments = ""
    return deck


def write(title: str, subtitle: str, slides: list[Slide], file: Path) -> list[str]:
    """Write a deck, and return the titles of the slides that hold too much."""
    texts = [text for slide in slides for text in (slide.title, *slide.blocks, *slide.notes)]
    texts += [text for slide in slides for text in one_by_one(slide.blocks)]
    html = typesetting.as_html(list(dict.fromkeys([title, subtitle, *texts])))
    deck = _empty(title)
    cover = _page(deck, html[title], Box(64, 130, 832, 130), 44, credits.BOOK)
    _text(cover, Box(64, 280, 832, 160), html[subtitle], 24)
    crowded = []
    for slide in slides:
        credit = slide.picture.credit if slide.picture else credits.BOOK
        blocks = [Block(text, html[text]) for text in one_by_one(slide.blocks)]
        if slide.picture or _height(blocks, BODY.width, SIZES[2]) > BODY.height:
            blocks = [Block(text, html[text]) for text in slide.blocks]
        heading, words, frame = _room(blocks, slide.picture)
        page = _page(deck, html[slide.title], heading, 26, credit)
        if slide.picture:
            _picture(page, frame, slide.picture.png, slide.picture.alt)
        if not _fill(page, blocks, words):
            crowded.append(slide.title)
        notes = _spoken([html[text] for text in slide.notes])
        page.notes_slide.notes_text_frame.text = "\n\n".join(notes)
    deck.save(str(file))
    return crowded
