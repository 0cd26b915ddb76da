#!/usr/bin/env bash
# usage: bundle.sh ENVIRONMENT ROOT DESCRIPTOR
# Gathers in ROOT all that the newly linked ROOT/bin/ladle takes from the conda ENVIRONMENT. See src/core/bundle.h.
set -euo pipefail
export LC_ALL=C
environment=$1 root=$2 descriptor=$3
program=$root/bin/ladle
parts=("$root"/parts/*.so)
cd "$environment"

# What the libraries open by path.
plugins=(
  lib/krb5/plugins/preauth/{otp,pkinit,spake}.so
  lib/krb5/plugins/tls/k5tls.so
  lib/mariadb/plugin/{auth_gssapi_client,caching_sha2_password,client_ed25519,dialog}.so
  lib/mariadb/plugin/{mysql_clear_password,parsec,sha256_password,zstd}.so
  lib/sasl2/lib{digestmd5,gssapiv2,plain,scram}.so
)
data=(
  share/terminfo/*/{alacritty,ansi,dumb,linux,vt100,vt220}
  share/terminfo/*/{putty,rxvt,rxvt-unicode,screen,screen.xterm,tmux,xterm}{,-256color}
  share/zoneinfo
  ssl/{cacert.pem,cert.pem,openssl.cnf}
)

# Seen through /dev/stdin, the program does not find the copies of an earlier run.
libraries() {
  ldd /dev/stdin "${parts[@]}" "${plugins[@]/#/$environment/}" <"$program" | sed -n 's/.* => \(.*\) (0x.*/\1/p' |
    xargs -d '\n' realpath --no-symlinks --relative-base="$environment" | grep -v '^/' | sort -u
}

# Redirects the paths that were compiled in. Slashes keep each string's length, and so every offset in the file.
redirected() {
  local to
  printf -v to '%-*s' "${#environment}" "/proc/self/fd/$descriptor"
  sed "s|$(sed 's/[][\.*^$|]/\\&/g' <<<"$environment")|${to// //}|g" "$1"
}

# The name and licence of each package that the files come from, with the texts that are still in conda's cache.
gather_licences() {
  local record package cached
  field() { sed -n "s/^  \"$1\": \"\(.*\)\",\?$/\1/p" "$record"; }
  mkdir -p "$root/share/licenses"
  for record in $(printf '"%s"\n' "$@" | grep --files-with-matches --fixed-strings --file=- conda-meta/*.json); do
    package=$(field name) cached=$(field extracted_package_dir)/info/licenses
    echo "$package $(field version): $(field license)"
    [[ ! -d $cached ]] || cp --recursive --dereference "$cached" "$root/share/licenses/$package"
  done >"$root/share/licenses/index.txt"
}

binaries=$(libraries && printf '%s\n' "${plugins[@]}")
# shellcheck disable=SC2086
origin=$(stat --dereference --format '%n %s %Y' $binaries ssl/cacert.pem share/zoneinfo/tzdata.zi && cksum "$0")

if [[ ! -f $root/bundle.origin || $origin != "$(<"$root/bundle.origin")" ]]; then
  rm -rf "${root:?}"/{bundle.origin,lib,ssl,share/{licenses,terminfo,zoneinfo}}
  for file in $binaries; do
    mkdir -p "$root/${file%/*}"
    redirected "$file" >"$root/$file"
  done
  for file in "${data[@]}"; do
    [[ $file == *'*'* ]] || cp --recursive --dereference --parents "$file" "$root"
  done
  rm -rf "$root/share/zoneinfo/build"
  # shellcheck disable=SC2086
  gather_licences $binaries "${data[@]}" share/zoneinfo/tzdata.zi
  echo "$origin" >"$root/bundle.origin"
fi

# A running program keeps the file that it has.
replace() {
  redirected "$1" >"$2.new"
  chmod +x "$2.new"
  mv "$2.new" "$2"
}
for part in "${parts[@]}"; do replace "$part" "$root/lib/${part##*/}"; done
replace "$program" "$program"
