#!/usr/bin/env bash
# usage: package.sh BUNDLE FOLDER
# Writes a tarball and a conda package of a built BUNDLE to FOLDER, and prints their paths. Needs Python and zstd.
set -euo pipefail
export LC_ALL=C
mkdir -p "$2"
folder=$(realpath "$2")
version=$("$1/bin/ladle" version | cut -d ' ' -f 2)
work=$(mktemp --directory)
trap 'rm -rf "$work"' EXIT
name=ladle-$version-linux-x86_64
"$(dirname "$0")/install.sh" "$1" "$work/$name"
cd "$work"

archive() { tar --create --sort=name --owner=0 --group=0 --numeric-owner "$@"; }
files() { find "$name" ! -type d -printf '%P\n' | sort; }

# Conda's record of each file. For a link, it has the hash and size of the target.
paths() {
  paste <(files | xargs -d '\n' env -C "$name" sha256sum) \
    <(files | xargs -d '\n' env -C "$name" stat --dereference --format %s) \
    <(files | xargs -d '\n' env -C "$name" stat --format %A) |
    while read -r hash path size mode; do
      [[ $mode == l* ]] && type=softlink || type=hardlink
      printf '{"_path": "%s", "path_type": "%s", "sha256": "%s", "size_in_bytes": %s}\n' "$path" $type "$hash" "$size"
    done | paste --serial --delimiters=,
}

archive --gzip --file "$name.tar.gz" "$name"

# The package brings its own libraries, so it fits any environment. Conda's tools would build it a second time.
package=ladle-$version-0
mkdir info
cat >info/index.json <<JSON
{"name": "ladle", "version": "$version", "build": "0", "build_number": 0, "subdir": "linux-64",
 "platform": "linux", "arch": "x86_64", "depends": ["__glibc >=2.17,<3.0.a0"], "timestamp": $(date +%s000)}
JSON
echo "{\"paths\": [$(paths)], \"paths_version\": 1}" >info/paths.json
echo '{"summary": "Moves tables between relational databases and Hadoop, Hive and object stores"}' >info/about.json
files >info/files
echo '{"conda_pkg_format_version": 2}' >metadata.json
archive info/* | zstd --quiet -o "info-$package.tar.zst"
archive --directory "$name" --files-from "$work/info/files" | zstd --quiet -6 -o "pkg-$package.tar.zst"
python - "$package.conda" metadata.json {pkg,info}-"$package.tar.zst" <<'PYTHON'
import sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w", zipfile.ZIP_STORED) as package:
    for part in sys.argv[2:]:
        package.write(part)
PYTHON

mv "$name.tar.gz" "$package.conda" "$folder"
printf '%s\n' "$folder/$name.tar.gz" "$folder/$package.conda"
