"""OpenTofu stages, against Terragrunt. A stage is one resource that takes its parent's output."""

import json
import os
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .measure import Sample, agree, cofferdam, counting, document, medians, row, run, write

RESOURCES = {
    "terraform_data": 'resource "terraform_data" "x" { input = var.PARENT }',
    "random": 'resource "random_id" "x" {\n byte_length = 4\n keepers = { parent = var.PARENT }\n}',
}
CORES = os.cpu_count() or 1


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

    def module(self, index: int, edit: str = "") -> str:
        parent = "seed" if index == 0 else f"out{self.parent(index)}"
        default = 'default = "s"' if index == 0 else ""
        output = f'output "out{index}" {{ value = "${{length(var.{parent})}}-{index}{edit}" }}'
        return f'variable "{parent}" {{ {default} }}\n{RESOURCES[self.resource].replace("PARENT", parent)}\n{output}\n'

    def reset(self, side: str) -> Path:
        root = self.folder / side
        shutil.rmtree(root, ignore_errors=True)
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
        if self.tool != "tofu":
            # A program that does nothing has no outputs to read.
            return f'dependencies {{ paths = ["../s{parent}"] }}\n'
        inputs = f"inputs = {{ out{parent} = dependency.parent.outputs.out{parent} }}"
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

    def bare_first(self) -> Sample:
        """Our own commands. Each `init` waits for nothing, and the rest only for the parent's output."""
        root, started = self.reset("bare"), time.perf_counter()
        done = [threading.Event() for _ in range(self.count)]

        def rest(index: int) -> None:
            stage, parent = root / f"s{index}", self.parent(index)
            inits[index].result()
            if parent is not None:
                done[parent].wait()
                value = json.loads((root / f"s{parent}/out.json").read_text())[f"out{parent}"][
                    "value"
                ]
                write(stage / "in.auto.tfvars.json", json.dumps({f"out{parent}": value}))
            run(stage, "tofu", "plan", "-input=false", "-detailed-exitcode", "-out=plan", ok=[2])
            run(stage, "tofu", "show", "-json", "plan")
            run(stage, "tofu", "apply", "-input=false", "plan")
            write(stage / "out.json", run(stage, "tofu", "output", "-json").stdout)
            done[index].set()

        with ThreadPoolExecutor(CORES) as early, ThreadPoolExecutor(2 * CORES) as pool:
            inits = [
                early.submit(run, root / f"s{index}", "tofu", "init", "-input=false")
                for index in range(self.count)
            ]
            list(pool.map(rest, range(self.count)))
        return Sample(time.perf_counter() - started, starts=5 * self.count)

    def bare_again(self) -> Sample:
        """The floor: one `plan` each, all at once."""
        started = time.perf_counter()
        with ThreadPoolExecutor(2 * CORES) as pool:
            stages = [self.folder / f"bare/s{index}" for index in range(self.count)]
            list(
                pool.map(
                    lambda stage: run(stage, "tofu", "plan", "-input=false", "-detailed-exitcode"),
                    stages,
                )
            )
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

    def first(self, side: str, expect: str = "applied") -> Sample:
        self.reset(side)
        return self.ours(expect={expect}) if side == "cofferdam" else self.terragrunt()


def deploy_twice(work: Work) -> None:
    work.reset("terragrunt")
    starts = work.terragrunt_starts()
    ours, peer, bare = medians(
        lambda: work.first("cofferdam"), lambda: work.first("terragrunt"), work.bare_first
    )
    peer.starts = starts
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


def no_op(folder: Path) -> None:
    def measure(work: Work) -> None:
        ours, peer = medians(
            lambda: work.first("cofferdam", "unchanged"), lambda: work.first("terragrunt")
        )
        row(f"A tool that does nothing: chain of {work.count}", ours, peer)

    # Terragrunt wants a version from it, and Cofferdam nothing.
    write(
        folder / "bin/nothing", '#!/bin/sh\ncase $1 in *version) echo "OpenTofu v1.11.5";; esac\n'
    )
    (folder / "bin/nothing").chmod(0o755)
    for count in [1, 500]:
        measure(NoOpWork(folder, "chain", count, tool=str(folder / "bin/nothing")))


class NoOpWork(Work):
    def module(self, index: int, edit: str = "") -> str:
        return 'resource "terraform_data" "x" {}\n'
