#!/usr/bin/env bash
# usage: with_clang.sh GCC ARGS
# Runs $LADLE_CLANG in place of GCC, on GCC's standard library.
set -euo pipefail
exec ccache "$LADLE_CLANG" --driver-mode=g++ --no-default-config --target="$("$1" -dumpmachine)" \
  --sysroot="$("$1" -print-sysroot)" --gcc-install-dir="$(dirname "$("$1" -print-libgcc-file-name)")" "${@:2}"
