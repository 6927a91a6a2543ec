"""OpenTofu stages, against Terragrunt. A stage is one resource that takes its parent's output."""

import json
import os
import shutil
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .measure import (
    Sample,
    agree,
    cofferdam,
    counting,
    document,
    medians,
    row,
    run,
    set_aside,
    write,
)

RESOURCES = {
    "terraform_data": 'resource "terraform_data" "x" { input = var.PARENT }',
    "random": 'resource "random_id" "x" {\n byte_length = 4\n keepers = { parent = var.PARENT }\n}',
}
JOBS = max(8, os.cpu_count() or 1)
PLAIN = ["-input=false", "-no-color"]
PLAN = [*PLAIN, "-detailed-exitcode", "-out=plan", "-var-file=in.json"]


@dataclass
class Work:
    """The same stages three times over: for Cofferdam, for Terragrunt and for the bare tool."""

    folder: Path
    shape: str
    count: int
    resource: str = "terraform_data"
    tool: str = "tofu"

    def __str__(self) -> str:
        return f"{self.shape} of {self.count}, `{self.resource}`"

    def parent(self, index: int) -> int | None:
        return None if index == 0 else index - 1 if self.shape == "chain" else 0

    def output(self, index: int) -> str:
        return f"out{index}"

    def module(self, index: int, edit: str = "") -> str:
        above = self.parent(index)
        parent = "seed" if above is None else self.output(above)
        default = 'default = "s"' if index == 0 else ""
        output = (
            f'output "{self.output(index)}" {{ value = "${{length(var.{parent})}}-{index}{edit}" }}'
        )
        return f'variable "{parent}" {{ {default} }}\n{RESOURCES[self.resource].replace("PARENT", parent)}\n{output}\n'

    def reset(self, side: str) -> Path:
        root = self.folder / side
        set_aside(root)
        for index in range(self.count):
            write(root / f"s{index}/main.tf", self.module(index))
            if side == "terragrunt":
                write(root / f"s{index}/terragrunt.hcl", self.unit(index))
                # Its git filter works in a temporary checkout, which must find the state too.
                backend = f'backend "local" {{ path = "{root}/s{index}.tfstate" }}'
                write(root / f"s{index}/backend.tf", f"terraform {{\n{backend}\n}}\n")
        if side == "cofferdam":
            names = [f"s{index}" for index in range(self.count)]
            provisioners = [
                {"name": it, "tool": "terraform", "source": {"source_path": it}} for it in names
            ]
            execution = [
                {
                    "name": it,
                    "provisioner": it,
                    "depends_on": [f"s{self.parent(index)}"] if index else [],
                }
                for index, it in enumerate(names)
            ]
            workspace = document("workspace", "all", provisioners=provisioners, execution=execution)
            write(root / "all.yaml", workspace + document("deployment", "all", workspace="all"))
            write(root / "cofferdam.yaml", f"tools: {{terraform: {self.tool}}}\n")
        return root

    def unit(self, index: int) -> str:
        parent = self.parent(index)
        if parent is None:
            return ""
        name = self.output(parent)
        inputs = f"inputs = {{ {name} = dependency.parent.outputs.{name} }}"
        return f'dependency "parent" {{ config_path = "../s{parent}" }}\n{inputs}\n'

    def ours(self, *options: str, expect: set[str]) -> Sample:
        return cofferdam(self.folder / "cofferdam", "deploy", "--yes", *options, expect=expect)

    def terragrunt(self, *options: str, tool: str | None = None) -> Sample:
        # Its provider cache is not safe for units that start side by side.
        flags = [
            "--non-interactive",
            "--no-auto-provider-cache-dir",
            "--tf-path",
            tool or self.tool,
            *options,
        ]
        return run(self.folder / "terragrunt", "terragrunt", "run", "--all", *flags, "--", "apply")

    def terragrunt_starts(self) -> int:
        return counting(
            self.folder,
            shutil.which(self.tool) or self.tool,
            lambda tool: self.terragrunt(tool=tool),
        )

    def bare(self, stage: Path, *args: str, code: int = 0) -> str:
        """Leaner than `run`, whose own work would be counted against the tool."""
        ran = subprocess.run(
            [self.tool, *args], cwd=stage, capture_output=True, text=True, check=False
        )
        agree((code, ran.stderr), (ran.returncode, ran.stderr))
        return ran.stdout

    def bare_first(self) -> Sample:
        """Our own commands, on our schedule: a stage's `init` runs during its parent's turn."""
        root = self.reset("bare")
        done = [threading.Event() for _ in range(self.count)]

        def wait_for(index: int | None) -> None:
            if index is not None:
                done[index].wait()

        def deploy(index: int) -> None:
            stage, parent, inputs = root / f"s{index}", self.parent(index), {}
            wait_for(None if parent is None else self.parent(parent))
            write(stage / "backend.tf", 'terraform {\n backend "local" {}\n}\n')
            backend = f"-backend-config=path={stage}.tfstate"
            self.bare(stage, "init", *PLAIN, "-reconfigure", backend)
            wait_for(parent)
            if parent is not None:
                outputs = json.loads((root / f"s{parent}/out.json").read_text())
                inputs = {name: output["value"] for name, output in outputs.items()}
            write(stage / "in.json", json.dumps(inputs))
            self.bare(stage, "plan", *PLAN, code=2)
            self.bare(stage, "show", "-json", "plan")
            self.bare(stage, "apply", *PLAIN, "-var-file=in.json", "plan")
            write(stage / "out.json", self.bare(stage, "output", "-json"))
            done[index].set()

        started = time.perf_counter()
        with ThreadPoolExecutor(JOBS) as pool:
            list(pool.map(deploy, range(self.count)))
        return Sample(time.perf_counter() - started, starts=5 * self.count)

    def bare_again(self) -> Sample:
        """The floor: one `plan` each, all at once."""
        started = time.perf_counter()
        stages = [self.folder / f"bare/s{index}" for index in range(self.count)]
        with ThreadPoolExecutor(JOBS) as pool:
            list(pool.map(lambda stage: self.bare(stage, "plan", *PLAN), stages))
        return Sample(time.perf_counter() - started, starts=self.count)

    def check_last_output(self, with_bare: bool = True) -> None:
        stage, name = f"s{self.count - 1}", f"out{self.count - 1}"
        results = [
            json.loads(cofferdam(self.folder / "cofferdam", "output", f"{stage}.{name}").stdout)[
                "value"
            ],
            run(
                self.folder / "terragrunt" / stage,
                "terragrunt",
                "run",
                "--tf-path",
                "tofu",
                "--",
                "output",
                "-raw",
                name,
            ).stdout,
        ]
        if with_bare:
            results.append(run(self.folder / "bare" / stage, "tofu", "output", "-raw", name).stdout)
        agree(*results)

    def first_deploys(self) -> list[Sample]:
        """Ours, Terragrunt's and the bare tool's."""
        self.reset("terragrunt")
        starts = self.terragrunt_starts()
        ours, peer, bare = medians(
            lambda: self.first("cofferdam"), lambda: self.first("terragrunt"), self.bare_first
        )
        peer.starts = starts
        return [ours, peer, bare]

    def first(self, side: str) -> Sample:
        self.reset(side)
        return self.ours(expect={"applied"}) if side == "cofferdam" else self.terragrunt()


def deploy_twice(work: Work) -> None:
    ours, peer, bare = work.first_deploys()
    work.check_last_output()
    row(f"First deploy: {work}", ours, peer, bare)

    ours, peer, bare = medians(
        lambda: work.ours(expect={"unchanged"}), work.terragrunt, work.bare_again
    )
    peer.starts = work.terragrunt_starts()
    row(f"Unchanged: {work}", ours, peer, bare)


def deploy(folder: Path) -> None:
    for resource in RESOURCES:
        for shape in ["chain", "fan-out"]:
            deploy_twice(Work(folder, shape, 20, resource))


def one_edit(folder: Path) -> None:
    work = Work(folder, "fan-out", 50)
    ours, peer = medians(lambda: work.first("cofferdam"), lambda: work.first("terragrunt"))
    row(f"First deploy: {work}", ours, peer)

    def git(*args: str) -> None:
        run(
            folder / "terragrunt",
            "git",
            "-c",
            "user.name=bench",
            "-c",
            "user.email=bench@example.invalid",
            *args,
        )

    write(folder / "terragrunt/.gitignore", ".terragrunt-cache\n.terraform*\n*.tfstate*\n")
    git("init")
    edits = {"cofferdam": 0, "terragrunt": 0}

    def edit(side: str) -> None:
        edits[side] += 1
        write(folder / side / "s49/main.tf", work.module(49, f"-{edits[side]}"))
        if side == "terragrunt":
            git("add", ".")
            git("commit", "-m", "edit")

    def changed() -> Sample:
        edit("cofferdam")
        return work.ours("--changed", expect={"skipped", "applied"})

    def terragrunt(*options: str) -> Sample:
        edit("terragrunt")
        return work.terragrunt(*options)

    ours, peer = medians(changed, terragrunt)
    work.check_last_output(with_bare=False)
    row("One of 50 edited, `--changed`, against a full run", ours, peer)
    row(
        "The same, against its git filter",
        *medians(changed, lambda: terragrunt("--filter", "[HEAD~1...HEAD]")),
    )


# A stand-in for OpenTofu that does no work. It answers as if each stage made one output.
NOTHING = """#!/bin/sh
case $1 in
*version) echo "OpenTofu v1.11.5" ;;
plan) exit 2 ;;
show) echo '{"output_changes": {"out": {"actions": ["create"]}}}' ;;
output) echo '{"out": {"sensitive": false, "type": "string", "value": "x"}}' ;;
esac
"""


def no_op(folder: Path) -> None:
    def measure(work: NoOpWork) -> None:
        ours, peer, bare = work.first_deploys()
        row(f"A tool that does nothing: {work}", ours, peer, bare if work.passes_outputs else None)

    tool = folder / "bin/nothing"
    write(tool, NOTHING)
    tool.chmod(0o755)
    for count in [1, 500]:
        measure(NoOpWork(folder, "chain", count, tool=str(tool)))
    measure(OrderOnlyWork(folder, "chain", 500, tool=str(tool)))


class NoOpWork(Work):
    passes_outputs = True

    def __str__(self) -> str:
        return f"{self.shape} of {self.count}"

    def output(self, index: int) -> str:
        return "out"


class OrderOnlyWork(NoOpWork):
    """Each stage waits for its parent, and takes nothing from it."""

    passes_outputs = False

    def __str__(self) -> str:
        return f"{super().__str__()}, passing no outputs"

    def module(self, index: int, edit: str = "") -> str:
        return 'resource "terraform_data" "x" {}\n'

    def unit(self, index: int) -> str:
        return f'dependencies {{ paths = ["../s{index - 1}"] }}\n' if index else ""
