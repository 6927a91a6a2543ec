format: 1
name: sqlite
description: Applies numbered SQL migrations to an SQLite database in the stage's state folder.
steps: [plan, apply, output, destroy]

settings:
  type: object
  additionalProperties: false
  properties:
    database:
      description: The database file's name.
      type: string
      pattern: ^\w[\w.-]*$
      default: app.db

tools:
  sqlite: [sqlite3]
  rm: [rm]

commands:
  version:
    tool: sqlite
    steps: [plan]
    args: [-safe, &database "{host:state}/{database:name}", PRAGMA user_version]
    capture: {format: text}
  migrate:
    tool: sqlite
    steps: [apply]
    args: [-safe, -bail, *database]
    stdin: sql
    holes: {sql: {format: text}}
  remove:
    tool: rm
    steps: [destroy]
    args: [-f, *database]
