#!/usr/bin/env bash
# Checks that every pinned dependency has a wheel on each platform, so no compiler is required.
# Needs uv.
source "$(dirname "$0")/common.sh"
export MACOSX_DEPLOYMENT_TARGET=14.0
for platform in x86_64-pc-windows-msvc aarch64-apple-darwin x86_64-apple-darwin x86_64-manylinux_2_34; do
    for python in 3.11 3.13; do
        uv pip compile --quiet "$project_directory/pyproject.toml" --extra bundle -c "$project_directory/constraints.txt" \
            --only-binary :all: --python-platform $platform --python-version $python >/dev/null
        echo "$platform, Python $python: every dependency has a wheel."
    done
done
