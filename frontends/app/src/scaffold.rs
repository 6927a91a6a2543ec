//! The files of a new project: shared roles, and one application that uses them.

macro_rules! files {
    ($($path:literal,)*) => { &[$(($path, include_str!(concat!("../scaffold/", $path)))),*] };
}

/// Each path from the root, with its text.
pub const SCAFFOLD: &[(&str, &str)] = files![
    "app.yaml",
    "apps/sample/config.yml",
    "apps/sample/meta/main.yml",
    "common/machine_size/tasks/main.yml",
    "common/python_service/defaults/main.yml",
    "common/python_service/tasks/main.yml",
    "common/python_service/tasks/release.yml",
    "common/python_service/tasks/service.yml",
    "common/python_service/templates/environment.j2",
    "common/python_service/templates/service.j2",
    "sample/pyproject.toml",
    "sample/src/sample/__init__.py",
];

pub const FIRST_STEPS: &str = "name your machine in `app.yaml`, commit `sample` to git, and run
  cofferdam secrets set sample_token
  cofferdam app build sample
  cofferdam app install sample";
