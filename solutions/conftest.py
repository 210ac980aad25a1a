"""Written by `course build`. The stored outputs are always the practice corpus's."""

import os
import re

import matplotlib.font_manager  # Builds its cache now, or the first notebook would print a notice.

os.environ.update(
    HELD_OUT_CORPUS='practice',
    HELD_OUT_STATIC='1',
    OMP_NUM_THREADS='1',
    OPENBLAS_NUM_THREADS='1',
    MKL_NUM_THREADS='1',
    PYTHONHASHSEED='0',
)
for name in ['HELD_OUT_DATA', 'MPLBACKEND', 'NBGRADER_EXECUTION', 'NBGRADER_VALIDATING']:
    os.environ.pop(name, None)


def pytest_configure(config):
    config.option.nbval_current_env = not config.getoption("nbval_kernel_name", None)


def pytest_itemcollected(item):
    # nbval keeps no history, and without it IPython shows a value that a closing ";" should hide.
    if hasattr(item, "cell") and re.search(r";[ \t]*(#.*)?$", item.cell.source.rstrip()):
        item.cell.source += "\npass"
