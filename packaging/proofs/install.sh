#!/usr/bin/env bash
# Installs the last commit outside the checkout with each documented method and smoke-tests it.
# Needs uv and pipx. Arguments choose among: wheel git pipx uv
source "$(dirname "$0")/common.sh"
output_directory=$work_directory/install url=git+file://$project_directory
rm -rf "$output_directory" && mkdir -p "$output_directory" && cd "$output_directory"
export UV_TOOL_DIR=$output_directory/uv UV_TOOL_BIN_DIR=$output_directory/uv/bin PIPX_HOME=$output_directory/pipx PIPX_BIN_DIR=$output_directory/pipx/bin

for method in ${@:-wheel git pipx uv}; do
    case $method in
    wheel)
        git clone --quiet "$project_directory" source
        uv build --quiet --out-dir . source
        uv venv --quiet wheel && uv pip install --quiet --python wheel evalgui-*.whl
        ;;
    git) uv venv --quiet git && uv pip install --quiet --python git "$url" ;;
    pipx) pipx install --quiet "$url" ;;
    uv) uv tool install --quiet "$url" ;;
    esac
    python3 "$project_directory/packaging/smoke.py" "$method/bin/evalgui"
done
