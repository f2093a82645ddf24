"""The Sphinx extension that _config.yml loads."""

import os
import platform
import re
import subprocess
from html import escape
from importlib.metadata import version
from pathlib import Path
from typing import Any

import nbformat
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util import logging

import uqlib
from tools import kernel, latex, markup, pages, paper, students
from tools.notebooks import ROOT

TAG = re.compile(r"\\tag\*?\{[^}]*\}")
PACKAGES = ["numpy", "scipy", "pandas", "scikit-learn", "statsmodels", "matplotlib", "jupyter-book"]
INDEPENDENT = (
    "An independent companion to “Sources of Uncertainty in Supervised Machine Learning”, "
    "not the work of the paper’s authors."
)


def commit() -> str:
    command = ["git", "describe", "--always", "--dirty=, with changes", "--exclude=*"]
    try:
        return subprocess.check_output(command, cwd=ROOT, text=True, stderr=subprocess.PIPE).strip()
    except (OSError, subprocess.CalledProcessError):
        return "unknown"  # built from an archive


def configure(app: Sphinx, config: Config) -> None:
    os.environ.update(kernel.environment())
    if os.environ.get("UQLIB_STORED_OUTPUTS"):
        config.nb_execution_mode = "off"

    config.version = config.release = uqlib.__version__
    versions = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    colophon = [
        f"By {config.author.replace('The', 'the')}. {INDEPENDENT}",
        "Text and figures are CC BY 4.0; code is MIT.",
        f"Version {uqlib.__version__}, commit {commit()}.",
        f"Built with Python {platform.python_version()}, {versions}.",
    ]
    config.latex_elements["maketitle"] = (
        r"\sphinxmaketitle\null\vfill\noindent " + " ".join(colophon) + r"\clearpage"
    )
    theme = config.html_theme_options
    theme["extra_footer"] = f'<p class="uq-colophon">{escape(" ".join(colophon))}</p>'
    if theme.get("repository_url"):
        theme.update(use_repository_button=True, use_source_button=True, use_issues_button=True)
        # Binder installs uqlib from .binder/. Colab would open a notebook that cannot import it.
        theme["launch_buttons"].update(
            binderhub_url="https://mybinder.org", notebook_interface="jupyterlab"
        )


def report_gaps(app: Sphinx) -> None:
    for gap in paper.gaps():
        logging.getLogger(__name__).warning(gap)


def expand(app: Sphinx, docname: str, source: list[str]) -> None:
    path = Path(app.env.doc2path(docname))
    if path.suffix == ".ipynb":
        notebook = nbformat.reads(source[0], as_version=4)
        markup.add(notebook, path.stem)
        source[0] = nbformat.writes(notebook)
    else:
        source[0] = pages.fill(source[0])


def free_tags(app: Sphinx, tree: nodes.document) -> None:
    r"""Sphinx sets equations in ``split``, where TeX and MathJax refuse the paper's \tag."""
    for math in tree.findall(nodes.math_block):
        if tag := TAG.search(math.astext()):
            body = "\n".join(filter(str.strip, TAG.sub("", math.astext()).splitlines()))
            split = rf"\begin{{split}}{body}\end{{split}}"
            math[:] = [nodes.Text(rf"\begin{{equation*}}{split}{tag[0]}\end{{equation*}}")]
            math["nowrap"] = True


def drop_thebe(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """Thebe is not used, and its scripts throw an error on every page."""
    context["script_files"][:] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename} {script.attributes}".lower()
    ]


def add_student_notebooks(app: Sphinx, error: Exception | None) -> None:
    if error is None and app.builder.format == "html":
        students.write_all(Path(app.outdir) / "students")


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("config-inited", configure)
    app.connect("builder-inited", report_gaps)
    app.connect("source-read", expand)
    app.connect("doctree-read", free_tags)
    app.connect("doctree-resolved", latex.adjust)
    app.connect("html-page-context", drop_thebe, priority=900)
    app.connect("build-finished", add_student_notebooks)
    return {"parallel_read_safe": True}
