import gc
import os
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from tests import warm_starts

ROOT = Path(__file__).resolve().parents[1]

# Kernels and commands that the tests start must come from this environment.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
# As in the `course` command: jsonschema would spend seconds on a grammar, and imports make little garbage.
sys.modules.setdefault("rfc3987_syntax", None)
gc.set_threshold(50_000)
# Without it, every process would compile this project again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

if not os.environ.get("HELD_OUT_COLD_STARTS"):
    warm_starts.turn_on()

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The longest file first and the quick ones last, so that both cores finish together."""
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: (item.path.name != "test_real_course.py", item.path not in slow))


@pytest.fixture
def cold_start():
    """For a test of what a process holds as it starts, or one that counts this process's children."""
    from course.grading.engine import close_workers

    close_workers()
    with warm_starts.turned_off():
        yield


@pytest.fixture(scope="session")
def tcga():
    folder = Path(os.environ.get("HELD_OUT_TCGA", ROOT.parent / "shared" / "tcga"))
    if not (folder / "TCGA_Reports_sample.csv.zip").is_file():
        pytest.skip("the sample of real reports is absent; HELD_OUT_TCGA names its folder")
    return folder


@pytest.fixture(scope="session")
def reference_of():
    def load(lab):
        with pytest.MonkeyPatch.context() as patch:
            patch.syspath_prepend(ROOT / "solutions" / lab)
            return SimpleNamespace(**runpy.run_path(str(ROOT / "solutions" / lab / "reference.py")))

    return load
