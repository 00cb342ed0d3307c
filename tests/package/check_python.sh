#!/usr/bin/env bash
# Installs $1, a wheel, an sdist or a git URL, into a fresh environment outside the checkout, and
# uses it there as a newcomer would: from Python, and from C++. $2 is the Python, if not python3.
set -euo pipefail
project=$(realpath "$(dirname "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"${2:-python3}" -m venv env
env/bin/pip install --quiet --disable-pip-version-check --no-compile "$1"
env/bin/python -m corewise demo
refusal=$(env/bin/python -c 'import corewise.dask' 2>&1) || true
grep -qF 'corewise[dask]' <<<"$refusal"

cmake -S "$project" -B build -Dcorewise_DIR="$(env/bin/python -m corewise --cmake-dir)" >/dev/null
cmake --build build >/dev/null
build/consumer
