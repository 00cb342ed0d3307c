#!/usr/bin/env bash
# Installs $1, a wheel, an sdist or a git URL, into a fresh environment outside the checkout, and
# uses it there as a newcomer would.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

python3 -m venv env
env/bin/pip install --quiet --disable-pip-version-check --no-compile "$1"
env/bin/python -m corewise demo
refusal=$(env/bin/python -c 'import corewise.dask' 2>&1) || true
grep -qF 'corewise[dask]' <<<"$refusal"
