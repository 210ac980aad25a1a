"""JupyterLite, with the labs as its files and the kit in its own package index."""

import json
import sys
from importlib.metadata import distribution
from pathlib import Path

from nbformat.v4 import new_code_cell

from course.authoring.content import Files
from course.authoring.notebooks import built_release, notebook_text
from course.authoring.wheel import pack_wheel
from course.folder import Course

# Pyodide lacks these. Our own copies match the widgets' extension below, which the newest ones may not.
BUNDLED = ("comm", "ipywidgets", "jupyterlab_widgets")
EXTENSIONS = ("@jupyterlite/pyodide-kernel-extension", "@jupyter-widgets/jupyterlab-manager")
KERNEL = {"name": "python", "display_name": "Python (Pyodide)", "language": "python"}
SETTINGS = Path(__file__).with_name("lite_settings")
FIRST_CELL = """\
# On the course website, run this cell first: it installs the kit. Anywhere else it does nothing.
import sys

if sys.platform == "emscripten":
    import piplite

    await piplite.install("held-out-kit")
    from course.lab.browser import welcome

    welcome("{lab}")"""


def browser_notebook(course: Course, lab: str) -> str:
    """The released notebook, with the cell that installs the kit above its first code."""
    notebook = built_release(course, lab)
    cell = new_code_cell(FIRST_CELL.format(lab=lab), id="install", metadata={"tags": ["explore"]})
    if notebook["nbformat_minor"] < 5:
        del cell["id"]
    notebook["metadata"]["kernelspec"] = KERNEL  # Under any other name, the student is asked to choose one.
    notebook["cells"].insert([cell["cell_type"] for cell in notebook["cells"]].index("code"), cell)
    return notebook_text(notebook)


def installed_as_wheel(name: str) -> tuple[str, bytes]:
    """An installed pure-Python package, packed again, so that the build needs no network."""
    package = distribution(name)
    files = {
        file.as_posix(): file.read_binary()
        for file in package.files or ()
        if file.parts[0] != ".." and file.suffix != ".pyc" and not file.parts[0].endswith(".dist-info")
    }
    about = {file.name: file.read_text() for file in package.files or () if "LICENSE" in file.name.upper()}
    about["METADATA"] = package.read_text("METADATA") or ""
    return pack_wheel(f"{name.replace('-', '_')}-{package.version}", files, about)


def lite_sources(course: Course, labs: list[str], kit: Files) -> Files:
    """What JupyterLite builds from, beside its SETTINGS."""
    # A lab keeps its path in every build. The browser's saved copy has that path too, and is what opens.
    files = {f"files/{lab}.ipynb": browser_notebook(course, lab).encode() for lab in labs}
    for name, content in [*kit.items(), *map(installed_as_wheel, BUNDLED)]:
        if name.endswith(".whl"):
            files[f"pypi/{name}"] = content
    options = {
        "apps": ["notebooks", "tree"],  # JupyterLab leaves a phone no room, and keeps Back from working.
        "no_sourcemaps": True,
        "no_unused_shared_packages": True,
        "ignore_sys_prefix": True,  # nbgrader's extension, for one, needs a server.
        "federated_extensions": [f"{sys.prefix}/share/jupyter/labextensions/{name}" for name in EXTENSIONS],
    }
    return files | {"jupyter_lite_config.json": json.dumps({"LiteBuildConfig": options}).encode()}
