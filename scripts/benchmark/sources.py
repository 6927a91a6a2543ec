"""What it costs to see which files a tool reads, and to have a large one among the sources."""

import os
from functools import partial
from pathlib import Path

from .measure import Sample, cofferdam, document, medians, row, write

PLAY = """
- hosts: localhost
  gather_facts: false
  tasks: [{ping: {}}, {stat: {path: site.yml}}, {command: "true", changed_when: false}]
"""


def one_stage(root: Path, tool: str) -> None:
    provisioner = {"name": "a", "tool": tool, "source": {"source_path": "a"}}
    execution = [{"name": "a", "provisioner": "a"}]
    workspace = document("workspace", "app", provisioners=[provisioner], execution=execution)
    write(root / "shop.yaml", workspace + document("deployment", "app", workspace="app"))


def unobserved(root: Path, *args: str) -> Sample:
    os.environ["COFFERDAM_UNOBSERVED"] = "1"
    try:
        return cofferdam(root, *args)
    finally:
        del os.environ["COFFERDAM_UNOBSERVED"]


def observation(folder: Path) -> None:
    for work, tool, file, text in [
        ("one resource", "terraform", "main.tf", 'resource "terraform_data" "a" {}'),
        ("a play of three tasks", "ansible", "site.yml", PLAY),
    ]:
        # Each has its own folder, so that neither makes the other run `setup` again.
        seen, unseen = folder / tool / "seen", folder / tool / "unseen"
        for root in [seen, unseen]:
            one_stage(root, tool)
            write(root / "a" / file, text)
        contenders = [partial(cofferdam, seen, "plan"), partial(unobserved, unseen, "plan")]
        for warm_up in contenders:
            warm_up()
        observed, plain = medians(*contenders)
        row(f"`plan` of {work}, against the same unobserved", observed, bare=plain)


def large_source(folder: Path) -> None:
    one_stage(folder, "terraform")
    write(folder / "a/main.tf", 'output "sum" { value = filemd5("image") }')
    with (folder / "a/image").open("wb") as image:
        for _ in range(500):
            image.write(os.urandom(1_000_000))
    row(
        "`deploy` of a module that reads a file of 500 MB",
        *medians(lambda: cofferdam(folder, "deploy", "--yes")),
    )
