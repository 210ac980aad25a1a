"""Tries the kit in a new environment. It installs packages and takes minutes, so `make test` leaves it out.

    python tests/kit/oldest.py [--pinned | --newest] [LAB...]

With only the wheel and Jupyter, each solved lab must run in an unrelated folder and pass the check before
handing in. Then, on the same scientific libraries, `course grade` must give every right answer full marks.
The libraries are the oldest that the wheel declares, those of requirements.txt, or the newest allowed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from course.authoring.kit import write_kit
from course.authoring.kit_wheel import REQUIRES
from course.authoring.known import known_answers, notebook_with, reference_answers
from course.folder import Course

COURSE = Course(Path(__file__).resolve().parents[2])
OLDEST = {name: requirement.replace(">=", "==") for name, requirement in REQUIRES.items()}


def run(*command, cwd, may_fail=False):
    path = f"{Path(command[0]).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    environment.pop("PYTHONPATH", None)
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    if done.returncode and not may_fail:
        sys.exit(f"Failed: {' '.join(map(str, command))}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}")
    return done.stdout


def as_a_student(programs, home, lab):
    folder = home / "some folder" / lab
    folder.mkdir(parents=True)
    answers = reference_answers(COURSE, lab)
    (folder / "mine.ipynb").write_bytes(notebook_with(COURSE, lab, answers))
    run(programs / "jupyter", "execute", "--inplace", "mine.ipynb", cwd=folder)
    cells = json.loads((folder / "mine.ipynb").read_bytes())["cells"]
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    printed = "".join("".join(output.get("text", "")) for output in outputs)
    warned = ["".join(output["text"]) for output in outputs if output.get("name") == "stderr"]
    if any(f"✓ {name}:" not in printed for name in answers) or "○ Finish" in printed or warned:
        sys.exit(f"{lab} did not run cleanly:\n{printed}\n{warned}")
    # The solutions are for the example's login, which the check before handing in refuses.
    said = run(programs / "held-out-check", "mine.ipynb", cwd=folder, may_fail="my_login" in answers)
    if any(f"✓ {name}:" not in said for name in answers.keys() - {"my_login"}):
        sys.exit(f"{lab} fails the check before handing in:\n{said}")
    print(f"{lab}: runs without warnings, and passes the check before handing in", flush=True)


def as_staff(programs, home, lab):
    course, reference = Course(home / "course"), reference_answers(COURSE, lab)
    right = [known for known in known_answers(COURSE, lab) if known.misconception is None]
    notebooks = {"s00": (home / "some folder" / lab / "mine.ipynb").read_bytes()}
    for number, known in enumerate(right, 1):
        notebooks[f"s{number:02}"] = notebook_with(COURSE, lab, reference | {known.puzzle: known.code})
    for student, content in notebooks.items():
        course.submitted(student, lab).mkdir(parents=True)
        (course.submitted(student, lab) / f"{lab}.ipynb").write_bytes(content)
    results = json.loads(run(programs / "course", "grade", lab, "--json", cwd=course.root))["students"]
    if short := {
        name: results[name] for name in notebooks if results[name]["score"] != results[name]["max_score"]
    }:
        sys.exit(f"{lab}: right answers lost points:\n{json.dumps(short, indent=1)}")
    print(f"{lab}: full marks for all {len(notebooks)} correct notebooks", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labs", nargs="*", metavar="LAB")
    parser.add_argument("--pinned", action="store_true")
    parser.add_argument("--newest", action="store_true")
    arguments = parser.parse_args()
    labs = [COURSE.lab(typed) for typed in arguments.labs] or COURSE.labs
    versions = [] if arguments.newest else list(OLDEST.values())
    if arguments.pinned:
        versions = [f"--constraint={COURSE.root / 'requirements.txt'}"]
    with tempfile.TemporaryDirectory() as temporary:
        home, programs = Path(temporary), Path(temporary, "env/bin")
        wheel = write_kit(COURSE, home / "kit", labs)[0]
        run(sys.executable, "-m", "venv", "env", cwd=home)
        run(programs / "pip", "install", "--no-compile", wheel, "nbclient", "ipykernel", *versions, cwd=home)
        # Its first import prints a notice, which is no fault of a lab's.
        run(programs / "python", "-c", "import matplotlib.font_manager", cwd=home)
        for lab in labs:
            as_a_student(programs, home, lab)

        # The staff's package needs a newer IPython and ipywidgets, which no score depends on.
        versions = [version for version in versions if not version.startswith("ipy")]
        run(programs / "pip", "uninstall", "-y", "held-out-kit", cwd=home)
        run(programs / "pip", "install", "--no-compile", COURSE.root, *versions, cwd=home)
        run(programs / "course", "init", "course", cwd=home)
        for lab in labs:
            as_staff(programs, home, lab)


if __name__ == "__main__":
    main()
