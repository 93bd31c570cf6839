#!/usr/bin/env bash
# Runs dist/evalgui from a read-only mount, as an unprivileged user, in a minimal Debian with no network.
# Needs root and debootstrap. Writes screenshots and a PDF to portable/ for inspection.
source "$(dirname "$0")/common.sh"
create_minimal_debian
bundle_directory=${1:-$project_directory/dist/evalgui} root_directory=$work_directory/root output_directory=$work_directory/portable
# A USB stick's file system does not support symlinks.
test -z "$(find "$bundle_directory" -type l)"
rm -rf "$output_directory" && install -d -m 777 "$output_directory"

export bundle_directory root_directory output_directory
unshare --mount --net bash -euo pipefail <<'END'
mkdir -p "$root_directory/media/USB stick"
mount -o bind,ro "$bundle_directory" "$root_directory/media/USB stick"
mount -o bind "$output_directory" "$root_directory/mnt"
mount -t tmpfs tmpfs "$root_directory/tmp"
mount -t proc proc "$root_directory/proc"
env -i HOME=/nonexistent LANG=C.UTF-8 /usr/sbin/chroot --userspec=65534:65534 "$root_directory" /bin/sh -eux <<'INSIDE'
cd "/media/USB stick"
test ! -w .
test ! -e /usr/bin/python3
test "$(wc -l </proc/net/route)" -le 1
samples=_internal/evalgui/resources/samples
./evalgui-window $samples/screening.csv --lang ar --screenshot /mnt/window.png
./evalgui-window --workspace learn --lang ar --screenshot /mnt/lesson.png
./evalgui report $samples/screening.csv --lang ar -o /mnt/report.pdf
grep -qa '^%PDF' /mnt/report.pdf
# The xcb platform plugin must also resolve all of its libraries.
LD_LIBRARY_PATH=$PWD/_internal ldd _internal/PySide6/Qt/plugins/platforms/libqxcb.so >/mnt/libraries.txt
if grep 'not found' /mnt/libraries.txt; then exit 1; fi
INSIDE
END
echo "Passed. See $output_directory"
