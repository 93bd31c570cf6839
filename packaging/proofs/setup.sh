#!/usr/bin/env bash
# Runs the README's two commands on a fresh clone, in a minimal Debian that has only python3.
# Needs root, debootstrap and the network. Arguments go to pytest, such as: tests/saved
source "$(dirname "$0")/common.sh"
create_minimal_debian
root_directory=$work_directory/setup
rm -rf "$root_directory" && cp -a "$work_directory/root" "$root_directory"
git clone --quiet "$project_directory" "$root_directory/evalgui"
# Use the host's name resolution and CA certificates to download packages.
cp /etc/hosts /etc/resolv.conf "$root_directory/etc/"
cp /etc/ssl/certs/ca-certificates.crt "$root_directory/certificates.crt"

unshare --mount sh -ec 'mount -t proc proc "$0/proc"; exec chroot "$0" "$@"' "$root_directory" \
    env -i HOME=/root PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 PIP_CERT=/certificates.crt sh -euxc '
apt-get -qq update
DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends python3 >/dev/null
cd /evalgui
python3 run.py resources/samples/spam.csv --screenshot /window.png
python3 run.py test "$@"' sh "$@"
echo "Passed. See $root_directory/window.png"
