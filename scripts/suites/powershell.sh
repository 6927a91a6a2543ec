# shellcheck shell=bash

prepare_powershell() { have pwsh || conda_use powershell powershell; }
