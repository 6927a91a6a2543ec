#!/usr/bin/env python3
"""Records what the `opa` on PATH gives for each expression in the tables beside this file.

To add a case, add its expression on a line of its own and run this. Notes are kept.
"""

import json
import re
import subprocess
from pathlib import Path

# Go's escapes that Rego lacks. An escaped backslash is matched so that it is stepped over.
GO_ESCAPE = re.compile(r"\\\\|\\x(..)")


def opa(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["opa", *arguments], capture_output=True, text=True, timeout=10, check=False
    )


def evaluate(expression: str) -> str:
    """The result as Rego text, since JSON would not tell a set from an array."""
    query = f'result := {expression}; text := sprintf("%v", [[result]])'
    run = opa("eval", "--strict-builtin-errors", "--format=raw", f"[text | {query}]")
    if run.returncode != 0:
        return "error"
    for text in json.loads(run.stdout):
        return GO_ESCAPE.sub(lambda match: rf"\u00{match[1]}" if match[1] else match[0], text[1:-1])
    return "undefined"


def main() -> None:
    version = opa("version").stdout.split()[1]
    for table in sorted(Path(__file__).parent.glob("*.txt")):
        lines = [
            f"# Results recorded from `opa eval --strict-builtin-errors`, OPA {version}, by record.py."
        ]
        for line in table.read_text(encoding="utf-8").splitlines():
            if line and not line.startswith("#"):
                case, separator, note = line.partition("  # ")
                expression = case.partition("  =>  ")[0]
                lines.append(f"{expression}  =>  {evaluate(expression)}{separator}{note}")
        table.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
