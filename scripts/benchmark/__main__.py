"""Runs the named groups of benchmarks, or all of them, in a scratch folder."""

import os
import sys
from pathlib import Path

from . import documents, releases, sources, stages
from .measure import write

GROUPS = {
    "deploy": stages.deploy,
    "edit": stages.one_edit,
    "no-op": stages.no_op,
    "helm": releases.helm,
    "strata": documents.strata,
    "scaling": documents.scaling,
    "plan": documents.large_plan,
    "masking": documents.masking,
    "observation": sources.observation,
    "large": sources.large_source,
}

lab, names = Path(sys.argv[1]), sys.argv[2:] or list(GROUPS)
if not set(names) <= set(GROUPS):
    sys.exit(f"the groups are {', '.join(GROUPS)}")

mirror = f'provider_installation {{\n filesystem_mirror {{\n path = "{os.environ["COFFERDAM_TEST_PROVIDERS"]}"\n }}\n}}\n'
write(lab / "home/cli.tfrc", mirror)
os.environ.pop("CI", None)
os.environ |= {
    "HOME": str(lab / "home"),
    "XDG_CACHE_HOME": str(lab / "home/.cache"),
    "TF_CLI_CONFIG_FILE": str(lab / "home/cli.tfrc"),
    "CHECKPOINT_DISABLE": "1",
    "HELMFILE_UPGRADE_NOTICE_DISABLED": "1",
}

print(
    "| Work | Cofferdam | Peer | Speed-up | Bare tool | Overhead |\n|---|---|---|---|---|---|",
    flush=True,
)
for name in names:
    (lab / name).mkdir()
    GROUPS[name](lab / name)
