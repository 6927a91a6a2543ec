# Marks the project's root. Grants beyond the manifest's go here, under `access`.
