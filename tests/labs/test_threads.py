import os
import subprocess
import sys

import pytest

SCRIPT = """
import scipy.linalg, threadpoolctl
from course.lab import load
threadpoolctl.threadpool_limits(2, "blas")
load("train")
print(*{pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas"})
"""


@pytest.mark.slow
@pytest.mark.parametrize(("chosen", "threads"), [({}, "1"), ({"OMP_NUM_THREADS": "2"}, "2")])
def test_load_leaves_one_blas_thread_unless_the_user_chose(chosen, threads):
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    said = subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment | chosen, text=True)
    assert said.strip() == threads
