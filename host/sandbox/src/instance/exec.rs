//! The operator's own command, and the files that it may send back to the source.

use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;

use cap_std::fs::Dir;
use cofferdam_model::Step;

use super::{Instance, Stepped};
use crate::bindings::Error;
use crate::broker::{Broker, OWN_GRANT};
use crate::grant::name_matches;
use crate::sources::child;
use crate::{Executed, Level, quotas, replace_file};

/// Beside the settings and the documents.
const STEERS_A_RUN: [&str; 6] = ["app.yaml", "*.rego", "*.wasm", "*.pub", ".env*", ".git*"];

impl Instance {
    pub fn exec(&mut self) -> Stepped<Executed> {
        self.call(
            Step::Exec,
            |guest, store| guest.call_exec(store),
            |broker, executed| {
                for name in &executed.returns {
                    let is_declared = broker.deployer.manifest.returns.contains(name);
                    let path = child(broker.working_folder(), name);
                    let decision = match is_declared {
                        true if broker.inputs.stage().source.as_deref()
                            != Some(broker.working_folder()) =>
                        {
                            Err(Error::denied(format!("`{path}` is not in the stage's own source")))
                        }
                        true => broker.sources.find(&path).map(drop),
                        false => Err(Error::denied(format!(
                            "`{name}` is not in the manifest's `returns`"
                        ))),
                    };
                    let decision = broker.record("files.return", &path, decision)?;
                    if let Err(error) =
                        decision.and_then(|()| broker.copy_back(&path).map_err(Error::failed))
                    {
                        return Ok(Err(error));
                    }
                }
                Ok(Ok(Executed {
                    has_recovered: executed.code == 0 && broker.note_recovery()?,
                    code: executed.code,
                    printed: broker.host.masker.mask(&executed.printed),
                }))
            },
        )
    }
}

impl Broker {
    fn copy_back(&self, path: &str) -> io::Result<()> {
        let folder = Dir::open_ambient_dir(&self.stage_folder, cap_std::ambient_authority())?;
        if !folder.symlink_metadata(path).is_ok_and(|found| found.is_file()) {
            return Ok(());
        }
        let mut text = String::new();
        folder.open(path)?.take(quotas::SOURCE_READ_BYTES).read_to_string(&mut text)?;
        if self.host.masker.reveals(&text) {
            return Err(io::Error::other(format!(
                "`{path}` holds a secret, so it stays in the stage's folder"
            )));
        }
        let source = self.host.layout.root.join(path);
        let name = path.rsplit('/').next().unwrap_or(path);
        let is_document = |text: &str| text.contains("apiVersion") && text.contains("strata");
        if OWN_GRANT.contains(&name)
            || STEERS_A_RUN.iter().any(|pattern| name_matches(pattern, name))
            || is_document(&text)
            || std::fs::read_to_string(&source).is_ok_and(|old| is_document(&old))
        {
            return Err(io::Error::other(format!(
                "`{path}` could change what a deployer may do, so it stays in the stage's folder"
            )));
        }
        if !fs_err::read(&source).is_ok_and(|old| old == text.as_bytes()) {
            replace_file(&source, text.as_bytes())?;
            fs_err::set_permissions(&source, PermissionsExt::from_mode(0o644))?;
            self.journal.say(Level::Info, &format!("updated `{path}` in the project"));
        }
        Ok(())
    }
}
