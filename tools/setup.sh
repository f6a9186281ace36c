# shellcheck shell=bash
# Installs the toolchain, the npm packages and geth on first use. The caller sets $root to the checkout.

toolchain=${root:?}/.tools/env
toolchain_stamp=$toolchain/.environment.yml
go_package=go-nocgo=1.26
geth_version=v1.17.10
geth=$root/.tools/geth-$geth_version/geth
micromamba_release=${MICROMAMBA_RELEASE_URL:-https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0}

fail() {
  echo "dev: $*" >&2
  exit 1
}

# Downloads micromamba to $1, and keeps it only if it has the SHA-256 published beside it.
fetch_micromamba() {
  local target=$1 url published actual
  url=$micromamba_release/micromamba-linux-$(uname -m | sed 's/x86_64/64/')
  mkdir -p "$(dirname "$target")"
  curl -fsSL --retry 3 -o "$target.part" "$url" || fail "could not download $url"
  published=$(curl -fsSL --retry 3 "$url.sha256") || fail "could not download $url.sha256"
  actual=$(sha256sum <"$target.part")
  if [[ ${published:0:64} != "${actual:0:64}" ]]; then
    rm "$target.part"
    fail "the download of micromamba does not have its published SHA-256"
  fi
  chmod +x "$target.part"
  mv "$target.part" "$target"
}

# Sets the caller's $installer to a program that installs conda packages.
find_installer() {
  if ! installer=$(command -v micromamba || command -v mamba || command -v conda); then
    installer=$root/.tools/micromamba
    [[ -x $installer ]] || fetch_micromamba "$installer"
  fi
}

create_toolchain() {
  local installer
  find_installer
  echo "dev: installing the toolchain into .tools/env" >&2
  rm -rf "$toolchain"
  "$installer" env create --yes --quiet --prefix "$toolchain" --file "$root/environment.yml" >&2
  cp "$root/environment.yml" "$toolchain_stamp"
}

ensure_toolchain() {
  [[ $(uname -s) == Linux ]] || fail "chainkeep builds on Linux only"
  cmp -s "$root/environment.yml" "$toolchain_stamp" || create_toolchain
  export PATH=$toolchain/bin:$PATH
}

ensure_node_modules() {
  local stamp=$root/node_modules/.installed-lock.json
  cmp -s "$root/package-lock.json" "$stamp" && return
  echo "dev: installing the devnet's npm packages" >&2
  (cd "$root" && npm ci --ignore-scripts --no-audit --no-fund >&2)
  cp "$root/package-lock.json" "$stamp"
}

# Go has a prefix of its own, outside environment.yml, so that only those who run geth download it.
ensure_geth() {
  [[ -x $geth ]] && return
  local installer prefix=$root/.tools/go work=$root/.tools/go-work
  if [[ ! -x $prefix/bin/go ]]; then
    find_installer
    echo "dev: installing Go into .tools/go" >&2
    "$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$go_package" >&2
  fi
  echo "dev: building geth $geth_version, which takes several minutes the first time" >&2
  (
    # The telemetry switch is a file among the user's settings, so Go gets other settings, apart from `go env`.
    export GOENV=${GOENV:-${XDG_CONFIG_HOME:-$HOME/.config}/go/env}
    export XDG_CONFIG_HOME=$work/config GOPATH=$work GOMODCACHE=$work/modules GOCACHE=$work/cache
    export GOBIN=${geth%/*} GOTOOLCHAIN=local CGO_ENABLED=0
    unset GOROOT
    "$prefix/bin/go" telemetry off
    "$prefix/bin/go" install -modcacherw "github.com/ethereum/go-ethereum/cmd/geth@$geth_version" >&2
  )
  rm -rf "$work"
}
