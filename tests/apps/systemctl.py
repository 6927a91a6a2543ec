#!/usr/bin/python3
"""A stand-in for systemctl: has the real systemd-analyze verify a unit, and starts its command."""

import os
import pwd
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path


def is_running(pid_file: Path) -> bool:
    return pid_file.exists() and Path("/proc", pid_file.read_text()).exists()


def environment(file: str) -> dict[str, str]:
    """Double-quoted values, as systemd.exec(5) describes them."""
    entries = re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"\n', Path(file).read_text("utf-8"), re.DOTALL)
    return {name: re.sub(r'\\(["\\`$])', r"\1", value) for name, value in entries}


def start(unit: Path, pid_file: Path) -> None:
    subprocess.run(["systemd-analyze", "verify", unit], check=True)
    keys = dict(line.split("=", 1) for line in unit.read_text().splitlines() if "=" in line)
    account = pwd.getpwnam(keys["User"])
    process = subprocess.Popen(
        shlex.split(keys["ExecStart"]),
        cwd=keys["WorkingDirectory"],
        env=environment(keys["EnvironmentFile"]),
        user=account.pw_uid,
        group=account.pw_gid,
        start_new_session=True,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    pid_file.write_text(str(process.pid))


def main(verb: str, name: str = "none") -> None:
    unit = Path("/etc/systemd/system", name)
    pid_file, enabled = Path(f"/run/{name}.pid"), Path(f"/run/{name}.enabled")
    if verb == "show":
        print(f"LoadState={'loaded' if unit.exists() else 'not-found'}")
        print(f"ActiveState={'active' if is_running(pid_file) else 'inactive'}")
    elif verb == "is-enabled":
        print("enabled" if enabled.exists() else "disabled")
        sys.exit(not enabled.exists())
    elif verb == "enable":
        enabled.touch()
    elif verb in ("start", "restart"):
        if is_running(pid_file):
            os.kill(int(pid_file.read_text()), signal.SIGTERM)
        while is_running(pid_file):
            time.sleep(0.02)
        start(unit, pid_file)
    elif verb != "daemon-reload":
        sys.exit(f"the stand-in has no `{verb}`")


main(*(word for word in sys.argv[1:] if not word.startswith("-")))
