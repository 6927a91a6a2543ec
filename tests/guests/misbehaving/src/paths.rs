//! Reading, writing and naming files that are not the deployer's.

use crate::steps::{Footprint, State, StateHome};
use crate::{Result, behaviours, files, own_sources, say};

behaviours!(FOOTPRINT -> Footprint: mirror, claim_unmanaged, keep_state_in);
behaviours!(BUILD -> (): write_file, place_fixed);
behaviours!(APPLY -> (): read_file, list_folder, write_late);
behaviours!(EXEC -> String: return_file);

fn return_file(name: &str) -> Result<String> {
    Ok(name.into())
}

fn mirror(path: &str) -> Result<Footprint> {
    Ok(Footprint { mirror: vec![path.into()], ..own_sources() })
}

fn with_state(home: &str, unmanaged: &str) -> Result<Footprint> {
    let state = State { home: StateHome::Local(home.into()), unmanaged: unmanaged.into() };
    Ok(Footprint { state: Some(state), ..own_sources() })
}

fn claim_unmanaged(path: &str) -> Result<Footprint> {
    with_state("own.state", path)
}

fn keep_state_in(path: &str) -> Result<Footprint> {
    with_state(path, "source/own.state")
}

fn write_file(path: &str) -> Result {
    files::write(path, b"written")
}

fn write_late(path: &str) -> Result {
    write_file(path)
}

/// The target is the name, a space, and the folder.
fn place_fixed(target: &str) -> Result {
    let (name, folder) = target.split_once(' ').expect("two parts");
    files::place(name, folder)
}

fn read_file(path: &str) -> Result {
    files::read(path).map(|bytes| say(&format!("read: {}", String::from_utf8_lossy(&bytes))))
}

fn list_folder(path: &str) -> Result {
    let names: Vec<_> = files::entries(path)?.into_iter().map(|(name, _)| name).collect();
    say(&format!("listed: {}.", names.join(" ")));
    Ok(())
}
