# What no tool reads in a project, unless a grant names it. `*` stands for anything.

# Version control keeps logins and every earlier secret. The rest is state, ours and tools'.
names: [.git, .cofferdam, "*.tfstate", "*.tfstate.backup", terraform.tfstate.d]

# Files of environment variables. A manifest's `env_files` asks for those that are its sources.
env_files: [.env*]
# But for those that only show what one would hold.
templates: ["*.example", "*.sample", "*.template", "*.dist", "*.j2", "*.tpl", "*.tmpl", "*.tftpl"]

# A folder with one of these is another project.
projects: [cofferdam.yaml, strata.yaml]
