"""Read the arrows that a chapter draws, from the chapter's own code."""

import ast
import json
import re
from pathlib import Path

CHAPTERS = Path(__file__).parents[2] / "chapters"


def arrows(chapter, name):
    """The list of (parent, child) pairs that the chapter assigns to `name`."""
    cells = json.loads((CHAPTERS / f"{chapter}.ipynb").read_text(encoding="utf-8"))["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    (literal,) = re.findall(rf"^{name} = (.+)$", code, re.MULTILINE)
    return ast.literal_eval(literal)
