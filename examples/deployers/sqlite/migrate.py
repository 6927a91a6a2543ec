"""Applies numbered SQL migrations to an SQLite database, each once and in a transaction."""

import json
import re
from dataclasses import dataclass
from typing import NoReturn

from componentize_py_types import Err
from wit_world import exports
from wit_world.exports import steps
from wit_world.imports import errors, files, inputs, process, secrets


@dataclass(order=True)
class Migration:
    version: int
    path: str
    sql: str


# Each step gets a new `Steps`, so what lasts between steps is kept here.
pending: list[Migration] = []


class Steps(exports.Steps):
    def validate_workspace(self) -> steps.Footprint:
        pending[:] = read_migrations(text_input("/stage/source"))
        return steps.Footprint(mirror=[], state=None, cache_key=None)

    def validate_environment(self) -> None:
        process.find("sqlite")

    def build(self) -> None:
        pass

    def make_plan(self) -> steps.Plan:
        version = int(json.loads(run("version")))
        pending[:] = [it for it in pending if it.version > version]
        if not pending:
            return steps.Plan(steps.Verdict_Unchanged(), changing_outputs=[])
        items = [steps.Change(it.path, "migration", steps.Action.CREATE) for it in pending]
        changes = steps.Changes(items, planned=plain([it.sql for it in pending]))
        return steps.Plan(steps.Verdict_Changes(changes), changing_outputs=None)

    def apply(self) -> steps.Effect:
        for migration in pending:
            # Standard output goes to the stage's log, masked.
            print(f"applying {migration.path}", flush=True)
            sql = f"BEGIN; {migration.sql}\n; PRAGMA user_version = {migration.version}; COMMIT;"
            run("migrate", ("sql", process.Fill_Data(plain(sql))))
        return steps.Effect.CHANGED

    def output(self) -> list[steps.NamedOutput]:
        path = f"{text_input('/run/state_folder')}/{text_input('/settings/database')}"
        return [steps.NamedOutput("path", plain(path), sensitive=False)]

    def destroy(self) -> steps.Effect:
        run("remove")
        return steps.Effect.CHANGED

    def unlisted(self) -> NoReturn:
        """The world needs every step, but the host calls only those that the manifest lists."""
        raise NotImplementedError

    setup = check = show_plan = plan_destroy = exec = propose = unlisted


def read_migrations(folder: str) -> list[Migration]:
    found: dict[int, Migration] = {}
    for name, _ in files.entries(folder):
        if not name.endswith(".sql"):
            continue
        path = name if folder == "." else f"{folder}/{name}"
        at = errors.Location_File((path, 1))
        number = re.match(r"\d+", name)
        version = int(number[0]) if number else 0
        # SQLite keeps the version in 32 bits.
        if not 0 < version < 2**31 or version in found:
            invalid(f"`{name}` needs a number of its own", at, "name it like `3_orders.sql`")
        try:
            sql = files.read(path).decode()
        except UnicodeDecodeError:
            invalid("this file is not UTF-8", at, "save it as UTF-8")
        found[version] = Migration(version, path, sql.removeprefix("\ufeff"))
    return sorted(found.values())


def run(command: str, *fills: tuple[str, process.Fill]) -> str:
    """Runs one of the manifest's commands on the database, and gives what it captured, as JSON."""
    database = ("database", process.Fill_Text(text_input("/settings/database")))
    outcome = process.run(process.Request(command, [database, *fills], exports=[]))
    if outcome.code != 0:
        raise Err(errors.Error_ToolFailed(outcome.code))
    return outcome.captured.json if outcome.captured else "null"


def text_input(pointer: str) -> str:
    text = json.loads(inputs.get(pointer).json)
    if not isinstance(text, str):
        name = pointer.rsplit("/", 1)[-1]
        invalid(f"`{name}` must be set, and hold no secret", errors.Location_Input(pointer))
    return text


def plain(value: object) -> secrets.Value:
    return secrets.Value(json.dumps(value), secrets=[])


def invalid(message: str, at: errors.Location, hint: str | None = None) -> NoReturn:
    raise Err(errors.Error_Invalid(errors.Problem(message, at, hint)))
