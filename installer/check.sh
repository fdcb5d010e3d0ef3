#!/usr/bin/env bash
# Installs what build.sh made into a fresh Wine with no Python, uses it, and uninstalls it.
source "$(dirname "$0")/common.sh"
install_apt_packages xvfb xauth xdotool
[ -n "${DISPLAY:-}" ] || exec xvfb-run -a -s "-screen 0 1366x768x24" "$0"
export WINEPREFIX=$work/user-prefix QT_QPA_PLATFORM=windows
unset BOXWRIGHT_HOME
create_wine_prefix "$WINEPREFIX"
trap 'wineserver --kill || true' EXIT

run_in_wine() { "$root/installer/wine.sh" "$@" </dev/null; }
assert_test() { test "$@" || { echo "Failed: $*" >&2; exit 1; }; }
user=$WINEPREFIX/drive_c/users/$(id -un)
program=$user/AppData/Local/Programs/Boxwright
shortcut="$user/AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Boxwright.lnk"
sample="$user/Documents/Boxwright/Meadow sample"
# Wine links these to the real home.
find "$user" -maxdepth 1 -type l -delete -exec mkdir {} \;
cd "$user/Documents"

setups=("$root"/dist/Boxwright-*-setup.exe)
run_in_wine "${setups[-1]}" /S
assert_test -f "$shortcut"
run_in_wine start /unix "$shortcut" >/dev/null 2>&1 &
# xdotool fails with BadWindow if any window is destroyed during a search, so poll instead of --sync.
timeout 300 sh -c "until xdotool search --onlyvisible --name '^Boxwright$'; do sleep 1; done" >/dev/null
run_in_wine "${setups[-1]}" /S && { echo "Failed: it installed over the open program" >&2; exit 1; }
wineserver --kill
run_in_wine "$program/boxwright.exe" doctor
run_in_wine "$program/runtime/python.exe" "Z:$root/installer/first_use.py" "Z:$work/window.png"
run_in_wine "$program/boxwright.exe" detect 'Boxwright\Meadow sample\runs\run-1\model.safetensors' \
    'Boxwright\Meadow sample\images\meadow-4?.jpg' --out detections
assert_test -s detections/summary.json

run_in_wine "$program/uninstall.exe" /S
wineserver --wait
assert_test ! -e "$program"
assert_test ! -e "$shortcut"
assert_test -f "$sample/project.sqlite"
assert_test -f "$sample/runs/run-1/model.safetensors"
echo "It installed, trained, detected and uninstalled. The window is in $work/window.png."
