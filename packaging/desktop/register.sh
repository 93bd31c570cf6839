#!/bin/sh
# Adds evalgui to this user's application menu and opens .evalgui files with it.
#   register.sh [PROGRAM]   PROGRAM is evalgui-window; by default the one in this directory, or on PATH
#   register.sh --remove
set -eu
script_directory=$(cd "$(dirname "$0")" && pwd)
data_directory=${XDG_DATA_HOME:-$HOME/.local/share}
entry_path=$data_directory/applications/evalgui.desktop
mime_path=$data_directory/mime/packages/evalgui.xml
icon_path=$data_directory/icons/hicolor/scalable/apps/evalgui.svg
if [ -d "$script_directory/_internal" ]; then
    program_directory=$script_directory resource_directory=$script_directory/_internal/evalgui/resources
else
    program_directory=$script_directory/../../.venv/bin resource_directory=$script_directory/../../resources
fi

refresh_databases() {
    if command -v update-mime-database >/dev/null; then update-mime-database "$data_directory/mime"; fi
    if command -v update-desktop-database >/dev/null; then update-desktop-database "$data_directory/applications"; fi
}

mkdir -p "${entry_path%/*}" "${mime_path%/*}" "${icon_path%/*}"
if [ "${1:-}" = --remove ]; then
    rm -f "$entry_path" "$mime_path" "$icon_path"
    refresh_databases
    exit
fi

program=${1:-$(PATH="$program_directory:$PATH" command -v evalgui-window || true)}
if [ ! -f "$program" ] || [ ! -x "$program" ]; then
    echo "evalgui-window was not found. Give its path: $0 PATH/TO/evalgui-window" >&2
    exit 2
fi
# The escapes that the Desktop Entry Specification requires inside a quoted command.
escaped_program=$(realpath -s "$program" | sed 's/["`$\\]/\\&/g; s/\\/\\\\/g; s/%/%%/g')

cat "$resource_directory/icons/app.svg" >"$icon_path"

cat >"$entry_path" <<END
[Desktop Entry]
Type=Application
Name=evalgui
GenericName=Model evaluation
GenericName[ar]=تقييم النماذج
Comment=Evaluate machine-learning predictions
Comment[ar]=تقييم تنبؤات نماذج تعلّم الآلة
Exec="$escaped_program" %F
Icon=evalgui
Terminal=false
Categories=Science;DataVisualization;
MimeType=application/x-evalgui;
StartupWMClass=evalgui
END

cat >"$mime_path" <<END
<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-evalgui">
    <comment>Saved evaluation</comment>
    <comment xml:lang="ar">تقييم محفوظ</comment>
    <icon name="evalgui"/>
    <glob pattern="*.evalgui"/>
  </mime-type>
</mime-info>
END
refresh_databases
echo "evalgui is in the application menu, and opens .evalgui files."
