//! The stage that builds a `repo` source, and the one that verifies the build.

use std::path::PathBuf;

use cofferdam_model::{Ambient, Diagnostic, Node, NodeKind, merge, paths, text_file};
use cofferdam_value::Plain;

use crate::chain::{Chain, Link, flag};
use crate::checkout::Checkout;
use crate::{Application, Purpose};

/// Where a build is kept.
struct Output {
    /// From the root. It has the lock.
    folder: String,
    /// Within it, for the wheel and `BUILDINFO`.
    subfolder: Option<String>,
}

impl Application {
    pub fn build_deployment(&self) -> Result<String, Diagnostic> {
        if self.source_kind() != "repo" {
            let message = format!("a `{}` source has nothing to build", self.source_kind());
            let hint = format!("run `cofferdam app install {}`", self.name);
            return Err(Diagnostic::error(message).at(&self.source().place).hint(hint));
        }
        Ok(self.build_name())
    }

    fn build_name(&self) -> String {
        format!("build-{}", self.name)
    }

    /// `build` beside `source` is appctl's form, and gives the build that appctl's roles expect.
    fn has_appctl_build(&self) -> bool {
        self.entry.get("build").is_some()
    }

    fn build_options(&self) -> Option<&Node> {
        self.entry.get("build").or(self.entry.at("source.build"))
    }

    pub(crate) fn written_python_version(&self) -> Option<&Node> {
        let own = self.build_options().and_then(|build| build.get("python_version"));
        own.or(self.defaults.get("python_version"))
    }

    pub(crate) fn python_version(&self) -> Node {
        let default = if self.has_appctl_build() { "3.14" } else { "3.11" };
        let written = self.written_python_version().cloned();
        written.unwrap_or_else(|| Node::text(default, &self.entry.place))
    }

    fn output(&self) -> Output {
        let (files, written) = (self.files_folder(), self.entry.str_at("source.output"));
        // `check_output` has refused a path that leaves its folder.
        let written = written.and_then(|path| paths::normalise(path.as_ref()));
        if self.has_appctl_build() {
            let subfolder = written.unwrap_or_else(|| "dist".to_owned());
            Output { folder: files, subfolder: Some(subfolder).filter(|it| it != ".") }
        } else {
            Output { folder: written.unwrap_or(files), subfolder: None }
        }
    }

    pub(crate) fn check_output(&self) -> Result<(), Diagnostic> {
        let Some(Node { kind: NodeKind::Text(path), place, .. }) = self.entry.at("source.output")
        else {
            return Ok(());
        };
        if self.has_appctl_build() && paths::normalise(path.as_ref()).is_none() {
            let message = format!("`{path}` is outside `{}`", self.files_folder());
            return Err(Diagnostic::error(message).at(place).hint("name a folder within it"));
        }
        paths::join(".", path, place).map(drop)
    }

    /// The folder with the wheel and `BUILDINFO`, from the root.
    pub(crate) fn wheel_folder(&self) -> String {
        match self.output() {
            Output { folder, subfolder: Some(subfolder) } => format!("{folder}/{subfolder}"),
            Output { folder, subfolder: None } => folder,
        }
    }

    /// A folder that is not there cannot be granted.
    pub(crate) fn create_build_folder(&self) -> Result<(), Diagnostic> {
        fs_err::create_dir_all(self.root.join(self.wheel_folder()))
            .map_err(|error| Diagnostic::error(error.to_string()))
    }

    /// `BUILDINFO`, if the `wheel` deployer wrote it.
    fn build_info(&self) -> Option<Plain> {
        let text = text_file::read(&self.root, &format!("{}/BUILDINFO", self.wheel_folder()));
        Plain::from_json(&text.ok()?).ok().filter(|info| info.get("format").is_some())
    }

    /// In appctl's form the role judges a build that something else made, as it does there.
    pub(crate) fn has_build_to_verify(&self) -> bool {
        self.source_kind() == "repo" && (!self.has_appctl_build() || self.build_info().is_some())
    }

    /// What `verify` will give as outputs. Known beforehand, they let a plan go past that stage.
    pub(crate) fn build_variables(&self) -> Node {
        let (place, info) = (&self.source().place, self.build_info());
        let variables = [("build_commit", "commit"), ("build_wheel", "wheel")]
            .map(|(name, key)| Some((name, Node::text(info.as_ref()?.get(key)?.as_str()?, place))));
        Node::map(variables.into_iter().flatten(), place)
    }

    fn wheel(&self, name: &'static str) -> Link {
        let (source, output) = (self.source(), self.output());
        let place = &source.place;
        let own =
            ["repo", "ref", "python", "webui"].map(|key| Some((key, source.get(key)?.clone())));
        let mut settings = Node::map(own.into_iter().flatten(), place);
        if let Some(build) = self.build_options() {
            merge::shallow(&mut settings, build);
        }
        settings.set("origin", source.get("repo").unwrap_or(source).clone());
        settings.set("python_version", self.python_version());
        if let Some(subfolder) = output.subfolder {
            settings.set("subfolder", Node::text(subfolder, place));
        }
        if self.has_appctl_build() {
            settings.set("stamp_commit", flag(true, place));
            // appctl's key only asks that each requirement has a hash, which is always checked.
            settings.set("verify_lock", flag(false, place));
        }
        Link {
            source: Some(output.folder),
            ..Link::new(name, Node::text("wheel", place), settings)
        }
    }

    pub(crate) fn verifying(&self, name: &'static str) -> Link {
        let mut link = self.wheel(name);
        link.settings.set("verify_only", flag(true, &self.entry.place));
        link
    }

    pub(crate) fn building(&self, purpose: Purpose, ambient: &Ambient) -> Chain {
        let mut chain = Chain::new(self.build_name(), &self.entry.place);
        chain.runs_only_by_name = true;
        let mut link = self.wheel("build");
        if purpose == Purpose::CheckBuild {
            link = self.verifying("build");
        } else if let Err(lack) = self.lend_checkout(&mut link, ambient) {
            chain.lacks.push(lack);
        }
        chain.stages.push(link);
        chain
    }

    /// Building runs the application's own code, which gets the checkout and the output folder.
    fn lend_checkout(&self, link: &mut Link, ambient: &Ambient) -> Result<(), Diagnostic> {
        let repo = link.settings.get("repo").unwrap_or(&self.entry).clone();
        let Checkout { folder, mut readable } = Checkout::find(&self.root, &repo, ambient)?;
        link.settings.set("repo", Node::text(folder.to_string_lossy(), &repo.place));
        if let Some(written) = link.settings.get("lock_requirement").cloned()
            && let file = self.root.join(written.as_str().unwrap_or_default())
            && file.is_file()
        {
            link.settings.set("lock_from", Node::text(file.to_string_lossy(), &written.place));
            readable.push(file);
        }

        let fetches = link.settings.get("fetch").and_then(Node::spelling) == Some("true");
        let text = |path: PathBuf| path.to_string_lossy().into_owned();
        link.grant = Some(Plain::map([
            ("read", readable.into_iter().map(text).collect()),
            ("write", [text(self.root.join(self.output().folder))].into_iter().collect()),
            ("presets", ["git", "ssh"].into_iter().filter(|_| fetches).collect()),
        ]));
        Ok(())
    }
}
