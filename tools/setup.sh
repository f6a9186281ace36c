# shellcheck shell=bash
# Installs the toolchain and the npm packages on first use. The caller sets $root to the checkout.

toolchain=${root:?}/.tools/env
toolchain_stamp=$toolchain/.environment.yml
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

create_toolchain() {
  local installer
  if ! installer=$(command -v micromamba || command -v mamba || command -v conda); then
    installer=$root/.tools/micromamba
    [[ -x $installer ]] || fetch_micromamba "$installer"
  fi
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
