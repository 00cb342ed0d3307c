#!/usr/bin/env bash
# Installs the build in $1, builds and runs a user's project and a user's back end against it, and
# checks that the library needs nothing but the C and C++ runtimes.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cmake --install "$1" --prefix "$work/prefix" >/dev/null
cmake -S "$(dirname "$0")" -B "$work/build" -DCMAKE_PREFIX_PATH="$work/prefix" >/dev/null
cmake --build "$work/build"
"$work/build/consumer"

cmake -S "$(dirname "$0")/../../examples/backend" -B "$work/backend" -DCMAKE_PREFIX_PATH="$work/prefix" >/dev/null
cmake --build "$work/backend"
"$work/backend/try_compensated"

export PKG_CONFIG_PATH=$(dirname "$(find "$work/prefix" -name corewise.pc)")
read -ra flags < <(pkg-config --cflags --libs corewise)
"$CXX" -std=c++20 "$(dirname "$0")/consumer.cpp" "${flags[@]}" -o "$work/linked"
LD_LIBRARY_PATH=$(pkg-config --variable=libdir corewise) "$work/linked"

# Each body that cannot be a gufunc gets one error, which says why.
errors=$("$CXX" -std=c++20 -fsyntax-only -I"$work/prefix/include" -x c++ "$(dirname "$0")/refused_bodies.txt" 2>&1) || true
if (($(grep -c 'error: ' <<<"$errors") != 5 || $(grep -c 'error: .*corewise::gufunc: ' <<<"$errors") != 5)); then
  echo "$errors" >&2
  exit 1
fi

# A pointer into a temporary array draws a warning.
dangling='#include <corewise/corewise.hpp>
const void* pointers[] = {corewise::ones(3).data<double>(), corewise::ones(3).untyped_data()};'
warnings=$("$CXX" -std=c++20 -fsyntax-only -I"$work/prefix/include" -x c++ - <<<"$dangling" 2>&1)
(($(grep 'warning: .*may outlive this temporary' <<<"$warnings" | cut -d ' ' -f 1 | sort -u | wc -l) == 2))

[[ ! -e $PKG_CONFIG_PATH/../libcorewise.a ]] || exit 0
needed=$(readelf -d "$work"/prefix/lib*/libcorewise.so | grep NEEDED)
if grep -Ev '\[(libc|libm|libstdc\+\+|libgcc_s|libpthread|libdl|ld-linux[^.]*)\.so' <<<"$needed"; then
  echo "the library depends on more than the runtimes" >&2
  exit 1
fi
