"""Work in which Cofferdam's own code is the cost: documents, policy, the record and masking."""

import json
import os
import shutil
from functools import partial
from pathlib import Path

from .measure import Sample, agree, cofferdam, document, medians, row, run, set_aside, write

TERRAFORM = {"name": "tf", "tool": "terraform", "source": {"source_path": "tf"}}


def ten_documents(root: Path) -> None:
    write(root / "strata.yaml", document("solution", "shop"))
    write(root / "tf/main.tf", 'variable "strata" { type = any }\n')
    tags = {"default_tags": {"owner": "shop"}}
    documents = {
        "provider": document("provider", "lab", type="local", region="here"),
        "box": document(
            "resource", "box", provider_type="local", resource_type="virtualmachine", **tags
        ),
        "disk": document(
            "resource", "disk", provider_type="local", resource_type="storage", **tags
        ),
        "firewall": document(
            "firewall", "web", allow=[{"direction": "in", "proto": "tcp", "port": 443}], **tags
        ),
        "workspace": document(
            "workspace",
            "shop",
            providers=["lab"],
            provisioners=[TERRAFORM],
            firewalls=["web"],
            resources=[{"name": it, "resource": it} for it in ["box", "disk"]],
            execution=[{"name": "infra", "provisioner": "tf", "resources": ["box", "disk"]}],
        ),
        "deployment": document(
            "deployment", "shop", workspace="shop", environments=["e0", "e1", "e2"]
        ),
    }
    documents |= {
        f"e{index}": document(
            "environment", f"e{index}", properties={"sites": {f"s{index}": index}}
        )
        for index in range(3)
    }
    for name, text in documents.items():
        write(root / f"{name}.yaml", text)


def strata(folder: Path) -> None:
    ours, theirs, program = folder / "cofferdam", folder / "strata", os.environ["STRATA"]
    ten_documents(ours)
    ten_documents(theirs)
    row(
        "`validate`, ten documents",
        *medians(lambda: cofferdam(ours, "validate"), lambda: run(theirs, program, "validate")),
    )
    row(
        "`build`, ten documents",
        *medians(
            lambda: cofferdam(ours, "build"), lambda: run(theirs, program, "build", "run", "shop")
        ),
    )
    built = [
        next(root.rglob("strata.auto.tfvars.json"))
        for root in [ours / ".cofferdam/build", theirs / "build"]
    ]
    agree(*(json.loads(path.read_text())["strata"]["properties"] for path in built))

    def cold() -> Sample:
        shutil.rmtree(Path(os.environ["XDG_CACHE_HOME"], "cofferdam"))
        return cofferdam(ours, "validate")

    row("`validate` with a cold code cache", *medians(cold))


def scaling(folder: Path) -> None:
    for count in [1_000, 10_000]:
        root, names = folder / f"fragments{count}", [f"e{index}" for index in range(count)]
        for name in names:
            write(
                root / f"teams/{name}.yaml",
                document("environment", name, properties={"routes": {name: {"pools": [name]}}}),
            )
        write(root / "tf/main.tf", 'variable "routes" {}\n')
        workspace = document(
            "workspace",
            "edge",
            provisioners=[TERRAFORM],
            execution=[{"name": "edge", "provisioner": "tf"}],
        )
        write(
            root / "edge.yaml",
            workspace + document("deployment", "edge", workspace="edge", environments=names),
        )
        row(f"`build`, {count:,} fragments", *medians(partial(cofferdam, root, "build")))
        agree(
            count,
            len(
                json.loads(next(root.glob(".cofferdam/build/**/properties.*")).read_text())[
                    "routes"
                ]
            ),
        )
    row("`explain`, 10,000 fragments", *medians(partial(cofferdam, root, "explain", "routes.e5")))

    for count in [50, 500]:
        root = folder / f"stages{count}"
        write(root / "tf/main.tf", 'resource "terraform_data" "x" {}\n')
        write(root / "cofferdam.yaml", f"tools: {{terraform: {shutil.which('true')}}}\n")
        chain = [
            {
                "name": f"s{index}",
                "provisioner": "tf",
                "depends_on": [f"s{index - 1}"] if index else [],
            }
            for index in range(count)
        ]
        workspace = document("workspace", "all", provisioners=[TERRAFORM], execution=chain)
        write(root / "all.yaml", workspace + document("deployment", "all", workspace="all"))

        def first(root: Path) -> Sample:
            set_aside(root / ".cofferdam")
            return cofferdam(root, "deploy", "--yes")

        row(f"First deploy, chain of {count}, `true` as the tool", *medians(partial(first, root)))
    [verified] = medians(lambda: cofferdam(root, "audit", "verify"))
    row(f"`audit verify`, {json.loads(verified.stdout)['entries']:,} entries", verified)


def large_plan(folder: Path) -> None:
    write(
        folder / "tf/main.tf",
        'resource "terraform_data" "x" {\n count = 10000\n input = count.index\n}\n',
    )
    write(folder / "cofferdam.yaml", "tools: {terraform: terraform}\n")
    workspace = document(
        "workspace",
        "all",
        provisioners=[TERRAFORM],
        execution=[{"name": "all", "provisioner": "tf"}],
    )
    write(folder / "all.yaml", workspace + document("deployment", "all", workspace="all"))
    write(
        folder / "p.rego",
        'package cofferdam.plan\ndeny contains it.address if {\n some it in input.changes\n it.action == "delete"\n}',
    )
    shutil.copytree(folder / "tf", folder / "bare")

    def bare() -> Sample:
        commands = [["plan", "-out=plan"], ["show", "-json", "plan"]]
        return Sample(
            sum(run(folder / "bare", "terraform", *command).seconds for command in commands),
            starts=2,
        )

    cofferdam(folder, "step", "all", "setup")
    ours, floor = medians(
        lambda: cofferdam(folder, "plan", "--policy", "p.rego", expect={"planned"}), bare
    )
    row("`plan` of 10,000 resources, with a policy", ours, bare=floor)


def masking(folder: Path) -> None:
    write(
        folder / "print.sh",
        'yes "a line of a tool\'s output, about as long as most are, with $S7 in it" | head -n 200000',
    )
    secrets = [
        {"key": f"S{index}", "store": "constant", "value": os.urandom(12).hex()}
        for index in range(1000)
    ]
    steps = {
        "provisioners": [{"name": "sh", "tool": "script"}],
        "execution": [{"name": "all", "provisioner": "sh"}],
    }
    lifecycle = {"deploy_apply": {"scripts": ["print.sh"]}}
    documents = [
        document("workspace", "all", **steps),
        document("environment", "all", secrets=secrets),
    ]
    write(
        folder / "all.yaml",
        "".join(documents)
        + document("deployment", "all", workspace="all", environments=["all"], lifecycle=lifecycle),
    )
    [ours] = medians(lambda: cofferdam(folder, "deploy", "--yes"))
    agree(
        200_000,
        Path(json.loads(ours.stdout)["logs"], "log.txt").read_text().count("with *** in it"),
    )
    row("Masking 200,000 lines, with 1,000 secrets", ours)
