#!/bin/sh
# Usage: list_symbols.sh CUDA_INCLUDE_DIR OUTPUT_DIR
# Lists what the toolkit's headers declare, so that the library follows the toolkit that builds it.
set -eu
out=$(cd "$2" && pwd)
cd "$1"
export LC_ALL=C

sed -nE 's/.*(CUDAAPI|CUDARTAPI) +(cu[A-Za-z0-9_]+).*/\2/p
         s/^ *# *define +cu[A-Za-z0-9_]+ +(__CUDA[A-Z_]+\()?(cu[A-Za-z0-9_]+).*/\2/p' \
  cuda.h cuda_runtime_api.h | grep -v '_pt[ds][sz]$' | sort -u |
  sed 's/.*/FUNCTION(&)/' >"$out/functions.inc"

sed -nE 's/^ *# *define .*_API_PTDS\((cu[A-Za-z0-9_]+)\).*/PER_THREAD(\1, \1_ptds)/p
         s/^ *# *define .*_API_PTSZ\((cu[A-Za-z0-9_]+)\).*/PER_THREAD(\1, \1_ptsz)/p' \
  cuda.h cuda_runtime_api.h | sort -u >"$out/per_thread.inc"

sed -nE 's/.*\*PFN_(cu[A-Za-z0-9]+)_v([0-9]+)\).*/{"\1", \2},/p' cudaTypedefs.h |
  sort -u >"$out/driver_forms.inc"

sed -nE 's/^ *(CUDA_SUCCESS|CUDA_ERROR_[A-Z0-9_]+) *=.*/DRIVER_ERROR(\1)/p' cuda.h \
  >"$out/driver_errors.inc"
