#!/usr/bin/env bash
# Usage: make-deb.sh VERSION ROOT FOLDER
# Turns what `make install` put in ROOT into a Debian package in FOLDER.
set -euo pipefail
umask 022
version=$1 root=$(realpath "$2") folder=$3
binaries=("$root"/usr/bin/* "$root"/usr/lib/*.so)

strip --strip-unneeded --remove-section=.comment "${binaries[@]}"
gzip -9n "$root"/usr/share/man/*/*
mkdir -p "$root"/usr/share/doc/mtrack "$root"/DEBIAN
cp -r --no-preserve=mode README.md docs "$root"/usr/share/doc/mtrack

# dpkg-shlibdeps wants to run in a source package, though it reads nothing from it that we need.
source_package=$(mktemp -d)
trap 'rm -rf "$source_package"' EXIT
mkdir "$source_package"/debian
touch "$source_package"/debian/control
depends=$(cd "$source_package" && dpkg-shlibdeps --warnings=0 -O "${binaries[@]}")

cat >"$root"/DEBIAN/control <<END
Package: mtrack
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEBFULLNAME:-The mtrack project}${DEBEMAIL:+ <$DEBEMAIL>}
Installed-Size: $(du -sk "$root"/usr | cut -f1)
Depends: ${depends#shlibs:Depends=}
Suggests: libdebuginfod1
Section: devel
Priority: optional
Description: memory profiler that counts every allocation and copy
 mtrack is preloaded into an unmodified program and tells which functions
 allocate, hold and copy its memory. It writes a dump at exit and on request;
 mtrack-report turns dumps into text, HTML, JSON, pprof or Prometheus metrics.
END
echo 'activate-noawait ldconfig' >"$root"/DEBIAN/triggers
(cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
dpkg-deb --root-owner-group --build "$root" "$folder"
