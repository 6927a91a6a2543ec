"""Timing a command, and printing a row of results."""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

RUNS = int(os.environ.get("RUNS", "3"))
COFFERDAM = os.environ["COFFERDAM"]


@dataclass
class Sample:
    seconds: float
    # The process's own peak, without the tools that it starts; 0 if it was too brief to see.
    mebibytes: float = 0
    starts: int | None = None
    stdout: str = ""

    def __str__(self) -> str:
        parts = [f"{self.seconds:.3f} s" if self.seconds < 1 else f"{self.seconds:.2f} s"]
        parts += [f"{self.mebibytes:.0f} MiB"] if self.mebibytes else []
        parts += [f"{self.starts} start{'s' * (self.starts > 1)}"] if self.starts else []
        return ", ".join(parts)


def run(folder: Path, *argv: str | Path, ok: Sequence[int] = (0,)) -> Sample:
    peak, ended = 0, threading.Event()

    def watch(status: Path) -> None:
        nonlocal peak
        pause = 0.002
        while not ended.wait(pause):
            pause = min(pause * 1.5, 0.05)
            try:
                found = re.search(r"VmHWM:\s+(\d+)", status.read_text())
            except OSError:
                return
            peak = int(found[1]) if found else peak

    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        started = time.perf_counter()
        process = subprocess.Popen(
            argv, cwd=folder, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
        )
        threading.Thread(target=watch, args=[Path(f"/proc/{process.pid}/status")]).start()
        code = process.wait()
        seconds = time.perf_counter() - started
        ended.set()
        stdout.seek(0)
        stderr.seek(0)
        if code not in ok:
            sys.exit(
                f"{argv} in {folder} exited with {code}:\n{stderr.read()[-3000:]}{stdout.read()[-1000:]}"
            )
        return Sample(seconds, peak / 1024, stdout=stdout.read())


def cofferdam(folder: Path, *args: str, expect: set[str] | None = None) -> Sample:
    """`expect` is the statuses that the stages must have."""
    sample = run(folder, COFFERDAM, "--json", *args)
    report: dict[str, Any] = json.loads(sample.stdout)
    if report.get("logs"):
        sample.starts = len(Path(report["logs"], "commands.txt").read_text().splitlines())
    if expect is not None:
        agree({stage["status"] for stage in report["stages"]}, expect)
    return sample


def agree(*results: object) -> None:
    if any(result != results[0] for result in results):
        sys.exit(f"the results differ: {results}")


def medians(*contenders: Callable[[], Sample]) -> list[Sample]:
    """The contenders take turns, so that a busy moment does not fall on one alone."""
    rounds = [[contender() for contender in contenders] for _ in range(RUNS)]
    return [
        Sample(
            statistics.median(sample.seconds for sample in samples),
            statistics.median(sample.mebibytes for sample in samples),
            samples[-1].starts,
            samples[-1].stdout,
        )
        for samples in zip(*rounds)
    ]


def row(work: str, ours: Sample, peer: Sample | None = None, bare: Sample | None = None) -> None:
    against_peer = f"{peer} | {peer.seconds / ours.seconds:.1f}x" if peer else " | "
    against_bare = f"{bare} | {ours.seconds / bare.seconds - 1:+.0%}" if bare else " | "
    print(f"| {work} | {ours} | {against_peer} | {against_bare} |", flush=True)


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def set_aside(path: Path) -> None:
    """Moves it out of the way. Some file systems are slow to make files just after deleting many."""
    if path.exists():
        path.rename(Path(tempfile.mkdtemp(dir=os.environ["HOME"])) / path.name)


def document(kind: str, name: str, **spec: object) -> str:
    """JSON is YAML too."""
    head = {"apiVersion": "strata.huybrechts.xyz/v2", "kind": kind, "meta": {"name": name}}
    return "---\n" + json.dumps({**head, "spec": spec}, indent=1) + "\n"


def counting(folder: Path, program: str, work: Callable[[str], object]) -> int:
    """How often `work` starts the program that it is given. The wrapper costs time, so this is not timed."""
    log, wrapper = folder / "starts.log", folder / "counted" / Path(program).name
    write(log, "")
    write(wrapper, f'#!/bin/sh\necho >>"{log}"\nexec "{program}" "$@"\n')
    wrapper.chmod(0o755)
    work(str(wrapper))
    return len(log.read_text())
