#!/usr/bin/env bash
# usage: install.sh BUNDLE PREFIX
# Copies a built BUNDLE to PREFIX/lib/ladle, where its libraries meet no others, and links it into bin and share.
set -euo pipefail
bundle=$(realpath "$1") prefix=$(realpath --canonicalize-missing "$2")
home=$prefix/lib/ladle

refuse() { echo "$1 Nothing was installed." >&2; exit 1; }

# Each link's place below PREFIX, and its target below lib/ladle.
declare -A links=(
  [bin/ladle]=bin/ladle
  [share/bash-completion/completions/ladle]=share/completion/ladle.bash
  [share/bash-completion/completions/sqoop]=share/completion/ladle.bash
  [share/man/man1/ladle.1]=share/man/man1/ladle.1
  [share/zsh/site-functions/_ladle]=share/completion/ladle.zsh
)
for name in $(find "$bundle/bin" -lname ladle -printf '%f\n'); do links[bin/$name]=bin/ladle; done

for link in "${!links[@]}"; do
  [[ ! -e $prefix/$link && ! -L $prefix/$link || $(readlink "$prefix/$link") == */lib/ladle/* ]] ||
    refuse "$prefix/$link is not a link to Ladle. Move it away, or choose another prefix."
done
[[ ! -e $home || -f $home/bin/ladle ]] || refuse "$home is not an installation of Ladle."

umask 022
mkdir -p "$prefix/lib"
work=$(mktemp --directory "$prefix/lib/.ladle-XXXXXX")
trap 'rm -rf "$work"' EXIT
new=$work/new
mkdir -p "$new"/{bin,share/completion,share/man/man1}
cp --recursive "$bundle"/{lib,share,ssl} "$new"
cp "$bundle/bin/ladle" "$new/bin"
"$new/bin/ladle" help --man >"$new/share/man/man1/ladle.1"
for shell in bash zsh; do "$new/bin/ladle" completion $shell >"$new/share/completion/ladle.$shell"; done
chmod --recursive a+rX "$new"

[[ ! -e $home ]] || mv "$home" "$work/old"
mv "$new" "$home"
for link in "${!links[@]}"; do
  folder=$prefix/${link%/*}
  mkdir -p "$folder"
  ln --symbolic --force "$(realpath --relative-to="$folder" "$home")/${links[$link]}" "$prefix/$link"
done
