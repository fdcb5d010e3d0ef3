#!/usr/bin/env bash
# Runs a Windows program in $WINEPREFIX, with the settings that Python, torch and Qt need under Wine.
export WINEDEBUG="${WINEDEBUG:--all}"
# Take Microsoft's runtimes over Wine's, whose C one lacks crealf, which NumPy calls, and whose C++
# one crashes in torch's backward pass.
microsoft=ucrtbase,vcruntime140,vcruntime140_1,msvcp140,msvcp140_1,msvcp140_2,concrt140
# Mono and Gecko are not needed, a crash should not wait in Wine's debugger, and shortcuts should
# not reach the Linux desktop.
export WINEDLLOVERRIDES="$microsoft,mscms=n,b;mscoree,mshtml,winedbg.exe,winemenubuilder.exe="
# Python's `platform` asks WMI through a function that Wine lacks. Without WMI, it asks elsewhere.
WINEDLLOVERRIDES+=";wbemprox="
# Or torch's OpenMP aborts: Wine has no GetNumaNodeProcessorMaskEx.
export KMP_AFFINITY=disabled
# Wine decodes Linux's file names by the locale. Its language also picks the Windows code page.
export LANG="${LANG:-C.UTF-8}"
# Wine drops variables that start with QT_, and passes on WINEQT_ ones in their place.
export WINEQT_QPA_PLATFORM="${QT_QPA_PLATFORM:-offscreen}"
# Offscreen Qt finds no font on Windows by itself, and the window then measures too wide.
export WINEQT_QPA_FONTDIR=Z:/usr/share/fonts/truetype/dejavu

# Python cannot start on a Linux file as a standard stream (WinError 6), but it can on a pipe.
if [ -f /dev/stdin ]; then exec < <(cat); fi
if [ -f /dev/stdout ]; then exec > >(cat); copier=$!; fi
if [ -f /dev/stderr ]; then exec 2> >(cat >&2); fi
wine "$@"
status=$?
if [ -n "${copier:-}" ]; then exec >&-; wait "$copier"; fi
exit $status
