"""Helm releases, against Helmfile."""

import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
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

NAMES = [f"r{index}" for index in range(20)]
TEMPLATE = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Name }} }\ndata: {text: {{ .Values.text | quote }} }\n"


def helm(folder: Path) -> None:
    os.environ["KUBECONFIG"] = os.environ["COFFERDAM_TEST_KUBECONFIG"]
    numbers = count()
    # Each first install gets a namespace of its own.
    spaces: dict[str, str] = {}

    def fresh(side: str) -> Path:
        spaces[side] = f"{side}-{next(numbers)}"
        root = folder / side
        set_aside(root)
        write(root / "chart/Chart.yaml", "apiVersion: v2\nname: note\nversion: 0.1.0\n")
        write(root / "chart/templates/note.yaml", TEMPLATE)
        return root

    def ours_first() -> Sample:
        root, space = fresh("cofferdam"), spaces["cofferdam"]
        documents = [
            document(
                "module",
                it,
                type="helm",
                source={"source_path": "chart"},
                configuration={"text": it},
            )
            for it in NAMES
        ]
        documents.append(
            document("namespace", space, modules=[{"name": it, "module": it} for it in NAMES])
        )
        steps = {
            "provisioners": [{"name": "helm", "tool": "helm"}],
            "execution": [{"name": "all", "provisioner": "helm"}],
        }
        documents += [
            document("workspace", space, namespaces=[space], **steps),
            document("deployment", space, workspace=space),
        ]
        write(root / "all.yaml", "".join(documents))
        return cofferdam(root, "deploy", "--yes", expect={"applied"})

    def sync(program: str = "helm") -> Sample:
        return run(folder / "helmfile", "helmfile", "--helm-binary", program, "sync", "--wait")

    def helmfile_first(program: str = "helm") -> Sample:
        root = fresh("helmfile")
        releases = [
            {
                "name": it,
                "namespace": spaces["helmfile"],
                "chart": "./chart",
                "values": [{"text": it}],
            }
            for it in NAMES
        ]
        write(root / "helmfile.yaml", f"releases: {json.dumps(releases)}\n")
        return sync(program)

    def bare_first() -> Sample:
        root, started = fresh("bare"), time.perf_counter()
        options = ["./chart", "--namespace", spaces["bare"], "--create-namespace", "--wait"]
        with ThreadPoolExecutor(len(NAMES)) as pool:
            list(
                pool.map(
                    lambda it: run(
                        root, "helm", "upgrade", "--install", it, *options, "--set", f"text={it}"
                    ),
                    NAMES,
                )
            )
        return Sample(time.perf_counter() - started, starts=len(NAMES))

    program = shutil.which("helm") or "helm"
    starts = counting(folder, program, helmfile_first)
    ours, peer, bare = medians(ours_first, helmfile_first, bare_first)
    peer.starts = starts
    texts = ["get", "configmaps", "--output=jsonpath={.items[*].data.text}", "--namespace"]
    agree(
        " ".join(sorted(NAMES)),
        *(run(folder, "kubectl", *texts, space).stdout for space in spaces.values()),
    )
    row("20 Helm releases: first install", ours, peer, bare)

    ours, peer = medians(
        lambda: cofferdam(folder / "cofferdam", "deploy", "--yes", expect={"unchanged"}), sync
    )
    peer.starts = counting(folder, program, sync)
    row("20 Helm releases: unchanged", ours, peer)
