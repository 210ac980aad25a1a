"""The grader and the hand-in check against a real kernel that runs the same notebook from top to bottom.

HELD_OUT_NOTEBOOKS=1000 asks for a larger round, and HELD_OUT_FIRST_NOTEBOOK for other notebooks.
"""

import json
import os
import textwrap
from dataclasses import replace

import pytest
from jupyter_client.manager import start_new_kernel

from course.lab.handin import processes
from course.lab.handin.rehearsal import Rehearsal
from course.lab.handin.released import ReleasedLab
from course.reader.answers import read_answers
from course.reader.outline import read_outline
from course.settings import Limits
from tests.grading.habits import messy_notebook, with_explore_cells
from tests.tiny import LAB, PUZZLES, source_notebook

# The inputs of the graders and of the public checks, so that this oracle uses no code of ours.
CASES = {
    "total": [([4, 4, 7], 15), ([5, -2], 3), ([1, 2], 3)],
    "mean": [([1, 2, 8], 11 / 3), ([1, 2], 1.5)],
    "shout": [("well done", "WELL DONE!"), ("hi", "HI!")],
}
# Each notebook gets a fork of the kernel, since what it does to the libraries cannot be undone.
IN_THE_KERNEL = f"""
    def _run_notebook(cells, report, _globals=globals):
        import asyncio, io, os, sys
        import pandas, scipy.sparse, sklearn, course.lab.checks
        if pid := os.fork():
            return os.waitpid(pid, 0)
        shell, descriptor = get_ipython(), os.open(report, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
        shell.showtraceback = shell._showtraceback = lambda *args, **options: None
        sys.stdout = sys.stderr = io.StringIO()  # A fork must not use the kernel's sockets or event loop.
        asyncio._set_running_loop(None)
        shell.loop_runner = lambda coroutine: asyncio.new_event_loop().run_until_complete(coroutine)
        try:
            for source, puzzle in cells:
                shell.run_cell(source, silent=True)
                try:
                    function = shell.user_ns[puzzle]
                    if not [given for given, want in {CASES!r}[puzzle] if function(given) != want]:
                        os.write(descriptor, f"{{puzzle}} ".encode())
                except Exception:
                    pass
        finally:
            os._exit(0)
"""


@pytest.fixture(scope="module")
def right_in_a_kernel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernel")
    manager, client = start_new_kernel(cwd=folder)

    def execute(code):
        reply = client.execute_interactive(code, timeout=300, output_hook=lambda message: None)
        assert reply["content"]["status"] == "ok", reply["content"]

    def run(document):
        cells = [made for made in document["cells"] if made["cell_type"] == "code"]
        ids = [made.get("id") for made in cells]
        graded_at = {next(i for i in (f"again-{p}", f"test_{p}", p) if i in ids): p for p in PUZZLES}
        steps = [(made["source"], graded_at.get(made.get("id"))) for made in cells]
        (folder / "n.txt").unlink(missing_ok=True)
        execute(f"_run_notebook({steps!r}, 'report')")
        return set((folder / "report").read_text().split())

    execute(textwrap.dedent(IN_THE_KERNEL))
    yield run
    client.stop_channels()
    manager.shutdown_kernel(now=True)


@pytest.mark.slow
@pytest.mark.parametrize("half", [0, 1])  # For two processors.
def test_no_puzzle_scores_less_than_top_to_bottom_and_the_hand_in_check_agrees(
    right_in_a_kernel, grade, bundle, monkeypatch, half
):
    outline = read_outline(LAB, json.dumps(with_explore_cells(source_notebook())).encode())
    patient = replace(bundle, outline=outline, limits=Limits())
    monkeypatch.setattr(
        "course.lab.handin.rehearsal.FreshProcess", processes.ThisProcess
    )  # Much the quicker.
    first, counts = int(os.environ.get("HELD_OUT_FIRST_NOTEBOOK", 0)), {True: 0, False: 0}
    faults = []
    for seed in range(first + half, first + int(os.environ.get("HELD_OUT_NOTEBOOKS", 30)), 2):
        document = messy_notebook(seed)
        right, result = right_in_a_kernel(document), grade(document, patient)
        assert result.score is not None, (seed, result)
        # Marks that came from a stand-in of ours are not the student's own loading.
        own = {n for n, one in result.puzzles.items() if one.credit == 1 and "of ours" not in one.message}
        if not own >= right:
            faults.append(f"{seed}: less than in the kernel: {right - own}")

        submission = read_answers(outline, json.dumps(document).encode(), "mine.ipynb")
        verdicts = Rehearsal(ReleasedLab(outline), submission).verdicts()
        if differing := own ^ {name for name, verdict in verdicts.items() if verdict.state == "passed"}:
            faults.append(f"{seed}: the hand-in check disagrees: {differing}")
        for name in PUZZLES:
            counts[name in right] += 1
    print(f"Right in the kernel: {counts[True]}. Broken there: {counts[False]}.")
    assert not faults, "\n".join(faults)
    assert counts[True] > 2 * counts[False]  # The habits must mostly leave something to check.
