@echo off
rem Adds evalgui to this user's Start menu and opens .evalgui files with it.
rem   register.cmd [PROGRAM]   PROGRAM is evalgui-window.exe; by default the one beside this script
rem   register.cmd --remove
setlocal
set "CLASSES=HKCU\Software\Classes"
set "SHORTCUT=%APPDATA%\Microsoft\Windows\Start Menu\Programs\evalgui.lnk"
if "%~1"=="--remove" goto remove

set "PROGRAM=%~dp0evalgui-window.exe"
if not "%~1"=="" set "PROGRAM=%~f1"
if not exist "%PROGRAM%" goto missing
reg add "%CLASSES%\.evalgui" /ve /d "evalgui.evaluation" /f >nul || exit /b 1
reg add "%CLASSES%\evalgui.evaluation" /ve /d "evalgui" /f >nul || exit /b 1
reg add "%CLASSES%\evalgui.evaluation\DefaultIcon" /ve /d "%PROGRAM%,0" /f >nul || exit /b 1
powershell -NoProfile -Command "$q = [char]34; New-Item -Force -Path HKCU:\Software\Classes\evalgui.evaluation\shell\open\command -Value ($q + $env:PROGRAM + $q + ' ' + $q + '%%1' + $q) | Out-Null; $s = (New-Object -ComObject WScript.Shell).CreateShortcut($env:SHORTCUT); $s.TargetPath = $env:PROGRAM; $s.Save()" || exit /b 1
echo evalgui is in the Start menu, and opens .evalgui files.
exit /b 0

:missing
echo evalgui-window.exe was not found. Give its path: register.cmd PATH\TO\evalgui-window.exe 1>&2
exit /b 2

:remove
reg delete "%CLASSES%\.evalgui" /f >nul 2>&1
reg delete "%CLASSES%\evalgui.evaluation" /f >nul 2>&1
del "%SHORTCUT%" 2>nul
exit /b 0
