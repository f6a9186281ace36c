#!/usr/bin/env bash
# usage: collect-runtime.sh BINARY ROOT
# Copies the program under ROOT, with what it needs of the toolchain. Those files keep their paths, because the program
# has the libraries' folder built in, and libcurl and OpenSSL that of the certificates.
set -euo pipefail

binary=$1
root=$2
toolchain=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/.tools/env

install -D "$binary" "$root/usr/local/bin/chainkeep"
ldd "$binary" | awk -v folder="$toolchain/" 'index($3, folder) == 1 { print $3 }' |
  xargs install -D --mode=644 --target-directory="$root$toolchain/lib"
install -D --mode=644 --target-directory="$root$toolchain/ssl" "$toolchain"/ssl/{cacert.pem,cert.pem}
