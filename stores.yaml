# The stores that every project has. An entry of the same name in `cofferdam.yaml` replaces one.
stores:
  vault:
    command: [vault, kv, get, -format=table, "-field={field}", "-version={version}", "{path}"]
    default_field: value
    exact: true
