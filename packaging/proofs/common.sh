# Shared by the installation checks, which write their output to $PROOF_DIR.
set -euo pipefail
project_directory=$(cd "$(dirname "$0")/../.." && pwd)
work_directory=${PROOF_DIR:-$project_directory/build/proofs}
mkdir -p "$work_directory"

# Debian with nothing but its essential packages: no Python, no fonts, no graphics libraries.
create_minimal_debian() {
    if [ ! -x "$work_directory/root/usr/bin/apt-get" ]; then
        debootstrap --variant=minbase bookworm "$work_directory/root" >"$work_directory/debootstrap.log"
    fi
}
