#!/usr/bin/env bash
# Builds dist/Boxwright-VERSION-setup.exe, the Windows installer, on Linux.
source "$(dirname "$0")/common.sh"
cd "$root"
install_apt_packages binutils nsis librsvg2-bin icoutils
version=$(sed -nE 's/^version = "(.*)"/\1/p' pyproject.toml)
stage=$work/stage
runtime=$stage/runtime

rm -rf "$stage" "$work/wheel"
mkdir -p "$stage" dist
uv build -q --wheel --out-dir "$work/wheel"
install_windows_python "$runtime" "$work"/wheel/*.whl

# Leave out what only compilers, debuggers, QML, Tk and Intel's NPUs use.
(
    cd "$runtime"
    find . \( -name '*.pdb' -o -name '*.lib' \) -delete
    rm -rf Scripts Tools conda-meta etc include libs share Library/{include,lib} Library/bin/*.exe \
        Library/bin/{tcl,tk}*.dll DLLs/_tkinter.pyd Lib/{ensurepip,idlelib,test,tkinter,turtledemo}
    cd Lib/site-packages
    rm -rf bin boxwright-*/direct_url.json torch/include openvino/libs/*_npu_* onnx/backend/test \
        PySide6/{qml,metatypes,include,typesystems,opengl32sw.dll} PySide6/*.exe \
        PySide6/Qt6{Quick,Qml,Labs,Designer}*.dll PySide6/Qt{Quick,Qml,Designer}*.pyd
    find scipy -type d -name tests -prune -exec rm -rf {} +
)
# PyAV's FFmpeg and pillow-heif's libheif are LGPL, but they link to the GPL encoders x264 and x265.
# Replace each encoder with a stub DLL. Decoding needs neither, and video uses Windows' own encoder.
# A pattern that matches no file fails the build, so a new wheel layout cannot go unnoticed.
shopt -s failglob
for encoder in "$runtime"/Lib/site-packages/{av.libs/libx264,av.libs/libx265,libx265}-*.dll; do
    write_stub_dll "$encoder" $(objdump -p "$encoder" | sed -nE 's/.*\] (x26[45]_\w+)$/\1/p')
done

# With this file, Python ignores PYTHONPATH and the packages of any other Python on the computer.
printf '%s\r\n' . DLLs Lib 'Lib\site-packages' >"$runtime/python${python_version/./}._pth"

for size in 16 32 48 256; do
    rsvg-convert -w $size -h $size resources/icons/boxwright.svg -o "$work/icon-$size.png"
done
icotool --create -o "$runtime/boxwright.ico" "$work"/icon-{16,32,48}.png --raw "$work/icon-256.png"

# boxwright.exe is made as pip makes a command: a launcher, the interpreter's path, and a zip to run.
cp main.py "$work/__main__.py"
python3 -m zipfile --create "$work/main.zip" "$work/__main__.py"
{
    cat "$runtime/Lib/site-packages/pip/_vendor/distlib/t64.exe"
    printf '%s\r\n' '#!<launcher_dir>\runtime\python.exe'
    cat "$work/main.zip"
} >"$stage/boxwright.exe"
printf '%s\r\n' '@set "PATH=%~dp0..;%PATH%"' '@boxwright --help' >"$runtime/prompt.cmd"

setup=$root/dist/Boxwright-$version-setup.exe
makensis -V2 -INPUTCHARSET UTF8 -DVERSION="$version" -DSTAGE="$stage" -DOUT="$setup" \
    -DKILOBYTES="$(du -sk --apparent-size "$stage" | cut -f1)" installer/boxwright.nsi
echo "$setup: $(($(stat -c %s "$setup") / 1000000)) MB"
