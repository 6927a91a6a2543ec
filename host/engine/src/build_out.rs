//! Writes a build to a folder of the operator's, in strata's layout.

use std::collections::BTreeMap;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use cofferdam_model::{Beyond, Deployment, Diagnostic, Node, Severity, Stage};
use cofferdam_sandbox::{Binding, Instance, Placed, PlacedFile, Trust, replace_with};
use serde::{Deserialize, Serialize};

use crate::examine::diagnostic;
use crate::{Engine, Failure, Outcome, Report, Status, values};

type Files = BTreeMap<PathBuf, PlacedFile>;

const LEDGER: &str = ".cofferdam-build.json";

/// What earlier builds wrote, each file with its hash. Nothing else is ever replaced or removed.
#[derive(Default, Serialize, Deserialize)]
struct Ledger {
    format: u32,
    files: BTreeMap<PathBuf, String>,
}

impl Engine {
    /// Copies out the stages that `report` has just built. Gives the number of files.
    pub fn write_build(
        &self,
        deployment: &Arc<Deployment>,
        report: &Report,
        out: &Path,
    ) -> Result<usize, Failure> {
        let is_built = |stage: &&Stage| {
            report.stages.iter().any(|it| it.name == stage.name && it.status == Status::Built)
        };
        let stages: Vec<_> = deployment.stages.iter().filter(is_built).collect();
        self.refuse_source(deployment, out)?;
        let is_whole = stages.len() == deployment.stages.len();
        let mut files = BTreeMap::new();
        for stage in &stages {
            let folder = self.layout().stage_folder(&deployment.name, &stage.name);
            let Placed { files: copied, linked } = Placed::read(&folder)?;
            gather(&mut files, stage, copied)?;
            gather(&mut files, stage, self.files_at(deployment, stage, &linked)?)?;
        }
        if is_whole {
            self.gather_unstaged(&mut files, deployment)?;
        }
        for stage in stages.iter().filter(|stage| stage.is_source_built) {
            let source = stage.source.clone().filter(|source| source != ".");
            for (path, file) in self.files_at(deployment, stage, source.as_slice())? {
                files.entry(destination(stage, Path::new(&path))).or_insert(file);
            }
        }

        let mut ledger = Ledger::read(out)?;
        let is_foreign = |(path, file): &(&PathBuf, &PlacedFile)| {
            out.join(path).symlink_metadata().is_ok()
                && !ledger.owns(out, path)
                && hash_of(&out.join(path)) != hash(file).ok()
        };
        if let Some((path, _)) = files.iter().find(is_foreign) {
            let path = out.join(path);
            let message =
                format!("`{}` is there already, and is not as a build left it", path.display());
            return Err(refusal(message, "move it away, or choose another folder"));
        }

        // A tool would go on reading a file that the documents no longer call for.
        if is_whole {
            let stale =
                ledger.files.keys().filter(|it| !files.contains_key(*it) && ledger.owns(out, it));
            stale.map(|path| out.join(path)).try_for_each(fs_err::remove_file)?;
            ledger.files.retain(|path, _| files.contains_key(path));
        }
        fs_err::create_dir_all(out)?;
        let written = files.iter().try_for_each(|(path, file)| ledger.write(out, path, file));
        ledger.format = 1;
        let listed = serde_json::to_vec_pretty(&ledger).map_err(io::Error::other)?;
        write(&out.join(LEDGER), &PlacedFile::generated(listed))?;
        Ok(written.map(|()| files.len())?)
    }

    fn files_at(
        &self,
        deployment: &Arc<Deployment>,
        stage: &Stage,
        paths: &[String],
    ) -> Result<BTreeMap<String, PlacedFile>, Failure> {
        if paths.is_empty() {
            return Ok(BTreeMap::new());
        }
        self.dry_instance(deployment, stage)?
            .files_at(paths)
            .map_err(|error| Failure::invalid(diagnostic(error)))
    }

    /// The next build would take the output for a source.
    fn refuse_source(&self, deployment: &Deployment, out: &Path) -> Result<(), Failure> {
        let out = std::path::absolute(out)?;
        let real = out.ancestors().find_map(|it| it.canonicalize().ok()).unwrap_or_default();
        let mut sources = deployment.stages.iter().filter_map(|stage| stage.source.as_ref());
        match sources.find(|source| real.starts_with(self.project.root.join(source))) {
            Some(source) => Err(refusal(
                format!("`{}` is inside the source `{source}`", out.display()),
                "choose a folder outside it",
            )),
            None => Ok(()),
        }
    }

    /// What cannot be built is left out with a warning, since no stage depends on it.
    fn gather_unstaged(
        &self,
        files: &mut Files,
        deployment: &Arc<Deployment>,
    ) -> Result<(), Failure> {
        let fetched = Arc::new(values::fetch_for_build(&self.keyless_host(), deployment, None)?.0);
        for stage in &deployment.unstaged {
            let mut stage = stage.clone();
            stage.secrets.beyond = Beyond::All;
            let is_built_in = self.deployers.of(&stage).is_ok_and(|it| it.trust == Trust::BuiltIn);
            if !is_built_in {
                continue;
            }
            let binding = self.dry_binding(deployment, &stage)?;
            let binding = Binding { fetched: fetched.clone(), command: "build", ..binding };
            match self.build_unstaged(binding) {
                Ok(built) => gather(files, &stage, built)?,
                Err(error) => self.observer.warning(&Diagnostic {
                    severity: Severity::Warning,
                    message: format!(
                        "`{}` is left out of the build: {}",
                        stage.name, error.message
                    ),
                    ..error
                }),
            }
        }
        Ok(())
    }

    fn build_unstaged(&self, binding: Binding) -> Result<BTreeMap<String, PlacedFile>, Diagnostic> {
        for remote in &binding.stage.remotes {
            self.git()
                .fetch(remote, std::time::Duration::ZERO)
                .map_err(|mut failure| failure.diagnostics.remove(0))?;
        }
        let mut instance = Instance::new(binding).map_err(diagnostic)?;
        instance.validate_workspace().and_then(|_| instance.build_in_memory()).map_err(diagnostic)
    }
}

fn gather(
    files: &mut Files,
    stage: &Stage,
    built: BTreeMap<String, PlacedFile>,
) -> Result<(), Failure> {
    for (path, file) in built {
        let path = destination(stage, Path::new(&path));
        if files.get(&path).is_some_and(|other| hash(other).ok() != hash(&file).ok()) {
            return Err(refusal(
                format!("`{}` and an earlier stage differ about `{}`", stage.name, path.display()),
                "give its source a `target_path`, or build each `--stage` to its own folder",
            ));
        }
        files.insert(path, file);
    }
    Ok(())
}

/// A provisioner's source goes to its `target_path`, and all else keeps its place.
fn destination(stage: &Stage, path: &Path) -> PathBuf {
    let target = stage.description.get("target_path").and_then(Node::as_str);
    let source = stage.source.as_deref().map(|source| if source == "." { "" } else { source });
    let moved = target
        .zip(source)
        .and_then(|(target, source)| Some(Path::new(target).join(path.strip_prefix(source).ok()?)));
    moved.as_deref().unwrap_or(path).components().filter(|it| *it != Component::CurDir).collect()
}

impl Ledger {
    fn read(out: &Path) -> io::Result<Self> {
        let path = out.join(LEDGER);
        match fs_err::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            bytes => serde_json::from_slice(&bytes?).map_err(|error| {
                io::Error::other(format!("`{}` is damaged: {error}", path.display()))
            }),
        }
    }

    fn owns(&self, out: &Path, path: &Path) -> bool {
        path.components().all(|it| matches!(it, Component::Normal(_)))
            && self.files.get(path).is_some_and(|it| hash_of(&out.join(path)).as_ref() == Some(it))
    }

    /// The operator's own file, which happens to be the same, stays theirs.
    fn write(&mut self, out: &Path, path: &Path, file: &PlacedFile) -> io::Result<()> {
        if self.owns(out, path) || !out.join(path).exists() {
            write(&out.join(path), file)?;
            self.files.insert(path.to_owned(), hash(file)?);
        }
        Ok(())
    }
}

fn write(path: &Path, file: &PlacedFile) -> io::Result<()> {
    fs_err::create_dir_all(path.parent().unwrap_or(path))?;
    replace_with(path, |new| file.write_to(new))
}

fn hash(file: &PlacedFile) -> io::Result<String> {
    Ok(file.hash()?.to_string())
}

/// None for a link, a folder or nothing at all.
fn hash_of(path: &Path) -> Option<String> {
    path.symlink_metadata()
        .ok()?
        .is_file()
        .then(|| hash(&PlacedFile::Copy(path.to_owned())).ok())?
}

fn refusal(message: String, hint: &str) -> Failure {
    Failure::new(Outcome::Refused, Diagnostic::error(message).hint(hint))
}
