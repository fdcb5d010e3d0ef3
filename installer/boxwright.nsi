; The Windows installer. It needs no administrator. build.sh defines VERSION, STAGE, OUT and KILOBYTES.
Target amd64-unicode
Name "Boxwright"
OutFile "${OUT}"
InstallDir "$LOCALAPPDATA\Programs\Boxwright"
RequestExecutionLevel user
ManifestDPIAware true
SetCompressor zlib

!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh

!define REGISTRY_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Boxwright"
!define PACK_KEY "Software\Classes\Boxwright.Pack"
!define ICON "$INSTDIR\runtime\boxwright.ico"
!define PYTHONW "$INSTDIR\runtime\pythonw.exe"
InstallDirRegKey HKCU "${REGISTRY_KEY}" InstallLocation

!define MUI_ICON "${STAGE}/runtime/boxwright.ico"
!define MUI_UNICON "${STAGE}/runtime/boxwright.ico"
!define MUI_WELCOMEPAGE_TEXT "$(Welcome)"
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!define MUI_FINISHPAGE_RUN "${PYTHONW}"
!define MUI_FINISHPAGE_RUN_PARAMETERS "-m app.launch"
!insertmacro MUI_PAGE_FINISH
!define MUI_UNCONFIRMPAGE_TEXT_TOP "$(ProjectsStay)"
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English
!insertmacro MUI_LANGUAGE SimpChinese

LangString Welcome ${LANG_ENGLISH} "This installs Boxwright ${VERSION} for your account. It needs no administrator and no connection, and takes about 1.2 GB."
LangString Welcome ${LANG_SIMPCHINESE} "即将为你的账户安装 Boxwright ${VERSION}。无需管理员权限，无需联网，约占用 1.2 GB。"
LangString ProjectsStay ${LANG_ENGLISH} "Boxwright will be removed. Your projects, photos and models stay where they are."
LangString ProjectsStay ${LANG_SIMPCHINESE} "即将移除 Boxwright。你的项目、照片和模型都会保留。"
LangString StillOpen ${LANG_ENGLISH} "Boxwright is open. Close it, and try again."
LangString StillOpen ${LANG_SIMPCHINESE} "Boxwright 正在运行。请先关闭它，然后重试。"
LangString TooOld ${LANG_ENGLISH} "Boxwright needs Windows 10 or later."
LangString TooOld ${LANG_SIMPCHINESE} "Boxwright 需要 Windows 10 或更高版本。"
LangString DirectoryInUse ${LANG_ENGLISH} "$INSTDIR\runtime belongs to another program. Install Boxwright in another folder."
LangString DirectoryInUse ${LANG_SIMPCHINESE} "$INSTDIR\runtime 属于其他程序。请将 Boxwright 安装到其他文件夹。"
LangString PackedProject ${LANG_ENGLISH} "Packed Boxwright project"
LangString PackedProject ${LANG_SIMPCHINESE} "Boxwright 项目包"
LangString Preparing ${LANG_ENGLISH} "Preparing the first start…"
LangString Preparing ${LANG_SIMPCHINESE} "正在为首次启动做准备…"

; Removes an installed runtime, which is identified by its icon, once nothing runs from it.
!macro RemoveRuntime
    ${If} ${FileExists} "${ICON}"
        ${Do}
            ClearErrors
            FileOpen $0 "$INSTDIR\runtime\python3.dll" a
            ${IfNot} ${Errors}
                FileClose $0
                ${Break}
            ${EndIf}
            MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "$(StillOpen)" /SD IDCANCEL IDRETRY +2
            Abort
        ${Loop}
        RMDir /r "$INSTDIR\runtime"
    ${EndIf}
!macroend

Function .onInit
    ${IfNot} ${AtLeastWin10}
        MessageBox MB_ICONSTOP "$(TooOld)" /SD IDOK
        Abort
    ${EndIf}
    ${If} ${FileExists} "$INSTDIR\runtime\*.*"
    ${AndIfNot} ${FileExists} "${ICON}"
        MessageBox MB_ICONSTOP "$(DirectoryInUse)" /SD IDOK
        Abort
    ${EndIf}
FunctionEnd

Section
    !insertmacro RemoveRuntime
    ; The icon is written first, so that an interrupted installation is identified too.
    SetOutPath "$INSTDIR\runtime"
    File "${STAGE}/runtime/boxwright.ico"
    SetOutPath "$INSTDIR"
    File /r "${STAGE}/*"
    WriteUninstaller "$INSTDIR\uninstall.exe"

    WriteRegStr HKCU "${REGISTRY_KEY}" DisplayName "Boxwright"
    WriteRegStr HKCU "${REGISTRY_KEY}" DisplayVersion "${VERSION}"
    WriteRegStr HKCU "${REGISTRY_KEY}" DisplayIcon "${ICON}"
    WriteRegStr HKCU "${REGISTRY_KEY}" InstallLocation "$INSTDIR"
    WriteRegStr HKCU "${REGISTRY_KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
    WriteRegStr HKCU "${REGISTRY_KEY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
    WriteRegDWORD HKCU "${REGISTRY_KEY}" EstimatedSize ${KILOBYTES}
    WriteRegDWORD HKCU "${REGISTRY_KEY}" NoModify 1
    WriteRegDWORD HKCU "${REGISTRY_KEY}" NoRepair 1

    ; A double click opens a packed project.
    WriteRegStr HKCU "Software\Classes\.boxwright" "" "Boxwright.Pack"
    WriteRegStr HKCU "${PACK_KEY}" "" "$(PackedProject)"
    WriteRegStr HKCU "${PACK_KEY}\DefaultIcon" "" "${ICON}"
    WriteRegStr HKCU "${PACK_KEY}\shell\open\command" "" '"${PYTHONW}" -m app.launch "%1"'

    ; Python compiles each module when it is first imported, which would slow the first start.
    DetailPrint "$(Preparing)"
    nsExec::Exec '"$INSTDIR\runtime\python.exe" -c "import app.ui.window, yolocore.training.trainer"'
    Pop $0

    ; Shortcuts start in this directory, and so do the file dialogs.
    SetOutPath "$DOCUMENTS"
    CreateShortcut "$SMPROGRAMS\Boxwright.lnk" "${PYTHONW}" "-m app.launch" "${ICON}"
    CreateShortcut "$SMPROGRAMS\Boxwright command line.lnk" "$SYSDIR\cmd.exe" \
        '/k ""$INSTDIR\runtime\prompt.cmd""'
SectionEnd

Section Uninstall
    !insertmacro RemoveRuntime
    Delete "$SMPROGRAMS\Boxwright.lnk"
    Delete "$SMPROGRAMS\Boxwright command line.lnk"
    Delete "$INSTDIR\boxwright.exe"
    Delete "$INSTDIR\uninstall.exe"
    RMDir "$INSTDIR"
    ; GPU support and compiled models are large, and can be recreated. Settings and weights stay.
    RMDir /r "$LOCALAPPDATA\Boxwright\extras"
    RMDir /r "$LOCALAPPDATA\Boxwright\compiled"
    DeleteRegKey HKCU "Software\Classes\.boxwright"
    DeleteRegKey HKCU "${PACK_KEY}"
    DeleteRegKey HKCU "${REGISTRY_KEY}"
SectionEnd
