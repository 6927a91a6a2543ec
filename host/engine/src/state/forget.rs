//! Forgets a stage on purpose. What it deployed stays where it is, and no state is deleted.

use std::io;

use cofferdam_sandbox::Layout;

use crate::ledger::{Ledger, Record};

/// Says what was done. `run` names the folder that its local state and files are set aside in.
pub fn forget(
    layout: &Layout,
    ledger: &dyn Ledger,
    (deployment, stage): (&str, &str),
    run: &str,
) -> io::Result<String> {
    let mut done = "forgot it; what it deployed is left as it is".to_owned();
    let folder = layout.stage_state(deployment, stage);
    if folder.exists() {
        let aside = layout.home.join("forgotten").join(run);
        fs_err::create_dir_all(aside.with_file_name(""))?;
        fs_err::rename(folder, &aside)?;
        cofferdam_sandbox::sync_folder_of(&aside)?;
        done += &format!(", and its local files are in `{}`", aside.display());
    }
    ledger.save(deployment, stage, &Record { is_new: true, ..Record::default() })?;
    Ok(done)
}
