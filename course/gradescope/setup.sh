#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"
[ -f course.toml ] || cd /autograder/source

if python@PYTHON@ -m venv .venv 2>/dev/null; then
  .venv/bin/python -m pip install --quiet -r requirements.txt
else
  # Gradescope's base image has an older Python, and uv can fetch the one that staff use.
  python3 -m pip install --quiet --target .uv uv
  export UV_PYTHON_INSTALL_DIR="$PWD/.python" # Students' code cannot read what is under /root.
  .uv/bin/uv venv --clear --python @PYTHON@ .venv
  .uv/bin/uv pip install --compile-bytecode --python .venv/bin/python -r requirements.txt
fi
