//! The operator's own command, and the files that it may send back to the source.

use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;

use cap_std::fs::Dir;
use cofferdam_model::Step;

use super::{Instance, Stepped};
use crate::bindings::Error;
use crate::broker::Broker;
use crate::sources::child;
use crate::{Executed, Level, limits, replace_file};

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
        folder.open(path)?.take(limits::SOURCE_READ_BYTES).read_to_string(&mut text)?;
        if self.host.masker.reveals(&text) {
            return Err(io::Error::other(format!(
                "`{path}` holds a secret, so it stays in the stage's folder"
            )));
        }
        let source = self.host.layout.root.join(path);
        if !fs_err::read(&source).is_ok_and(|old| old == text.as_bytes()) {
            replace_file(&source, text.as_bytes())?;
            fs_err::set_permissions(&source, PermissionsExt::from_mode(0o644))?;
            self.journal.say(Level::Info, &format!("updated `{path}` in the project"));
        }
        Ok(())
    }
}
