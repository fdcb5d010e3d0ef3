# Shared by the Windows scripts. They need Debian or Ubuntu on x86-64, with python3 and micromamba,
# and root if apt has something to install. They write to $BOXWRIGHT_BUILD, or build/windows.
set -euo pipefail
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
work=$(realpath -m "${BOXWRIGHT_BUILD:-$root/build/windows}")
python_version=$(<"$root/.python-version")
mkdir -p "$work"

install_apt_packages() {
    if ! dpkg -s "$@" >/dev/null 2>&1; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
    fi
}

uv() {
    if [ ! -x "$work/uv/bin/uv" ]; then
        python3 -m venv "$work/uv"
        "$work/uv/bin/pip" install -q uv
    fi
    "$work/uv/bin/uv" "$@"
}

# install_conda_packages DIRECTORY NAME...: Windows builds from conda-forge, in a fresh DIRECTORY.
install_conda_packages() {
    hash micromamba || { echo "This needs micromamba: see mamba.readthedocs.io." >&2; exit 1; }
    rm -rf "$1"
    micromamba create -q -y -p "$1" --platform win-64 --override-channels -c conda-forge "${@:2}"
}

# install_windows_python DIRECTORY ARGUMENT...: Windows' Python, and `uv pip install ARGUMENT...`.
install_windows_python() {
    # conda-forge's Python runs from any directory, and brings Microsoft's C and C++ runtimes.
    install_conda_packages "$1" "python=$python_version" python-gil
    # Its pip is installed in a Linux layout, and Windows would take that `lib` for `Lib`.
    rm -rf "${1:?}"/{lib,bin}
    # uv, because `pip --platform` evaluates markers such as sys_platform for the host.
    uv pip install -q --python "$work/uv/bin/python" --python-platform x86_64-pc-windows-msvc \
        --python-version "$python_version" --only-binary :all: --target "$1/Lib/site-packages" \
        --constraints "$root/installer/constraints.txt" pip "${@:2}"
}

# write_stub_dll FILE NAME...: a DLL whose functions all return 0.
write_stub_dll() {
    printf '%s\n' '.globl stub' 'stub: xor %eax, %eax' ret | as -o "$work/stub.elf"
    objcopy -O pe-x86-64 "$work/stub.elf" "$work/stub.o"
    { echo EXPORTS; printf '%s = stub\n' "${@:2}"; } >"$work/stub.def"
    ld -m i386pep --shared -e 0 -o "$1" "$work/stub.o" "$work/stub.def"
}

# create_wine_prefix DIRECTORY: a fresh Windows 10 for installer/wine.sh, with no Python in it.
create_wine_prefix() {
    install_apt_packages wine wine64 binutils fonts-dejavu-core
    rm -rf "$1"
    WINEPREFIX=$1 "$root/installer/wine.sh" winecfg -v win10 </dev/null
    WINEPREFIX=$1 wineserver --wait
    local system=$1/drive_c/windows/system32

    # Qt needs Windows' icuuc.dll, which Wine 8 lacks. ICU's own build adds its version to every
    # name (ucnv_open_78), so this links a DLL that only forwards the plain names.
    install_conda_packages "$work/icu" icu
    cp "$work"/icu/Library/bin/icu{uc,dt}[0-9]*.dll "$system"
    {
        echo EXPORTS
        objdump -p "$system"/icuuc[0-9]*.dll |
            sed -nE 's/.* ((ucnv|UCNV)_\w+)_([0-9]+)$/\1 = icuuc\3.\1_\3/p'
    } >"$work/icuuc.def"
    ld -m i386pep --shared -e 0 -o "$system/icuuc.dll" "$work/icuuc.def"

    # Extensions written in Rust, such as safetensors, take random bytes from a DLL that Wine lacks.
    echo "EXPORTS ProcessPrng = advapi32.SystemFunction036" >"$work/prng.def"
    ld -m i386pep --shared -e 0 -o "$system/bcryptprimitives.dll" "$work/prng.def"

    # Qt asks for the screen's color profile, through a function that aborts under Wine.
    write_stub_dll "$system/mscms.dll" OpenColorProfileW CloseColorProfile \
        GetColorProfileFromHandle WcsCreateIccProfile
}
