//! Using up time, memory and disk.

use std::hint::black_box;

use crate::process::{self, Fill};
use crate::secrets::{self, Escape, Part};
use crate::{Result, behaviours, files, inputs, json, log, memo, password, request, run, say};

behaviours!(APPLY -> (): spin, recurse, pause_for_ever, grow_memory, hoard_handles, flood_log, flood_record, flood_pointers, flood_memo, send_huge_text, send_wide_value, send_deep_value, double_secret, double_escapes, ask_then_run);
behaviours!(BUILD -> (): flood_files);

const MIB: usize = 1 << 20;

fn for_ever(mut again: impl FnMut(usize) -> Result) -> Result {
    (0..usize::MAX).cycle().try_for_each(&mut again)
}

fn spin(_: &str) -> Result {
    for_ever(|_| black_box(Ok(())))
}

fn recurse(target: &str) -> Result {
    black_box(black_box(recurse as fn(&str) -> Result)(target))
}

fn pause_for_ever(_: &str) -> Result {
    process::pause(u32::MAX)
}

fn grow_memory(_: &str) -> Result {
    for_ever(|_| {
        std::arch::wasm32::memory_grow::<0>(1024);
        Ok(())
    })
}

fn hoard_handles(_: &str) -> Result {
    let secret = password()?;
    for_ever(|_| {
        secret.clone().take_handle();
        Ok(())
    })
}

fn flood_log(_: &str) -> Result {
    for_ever(|_| {
        log::write(log::Level::Debug, &"flood ".repeat(1000));
        Ok(())
    })
}

/// Whatever a request says, a command's arguments are recorded whole.
fn flood_record(_: &str) -> Result {
    let fills = (0..120).map(|_| ("it".into(), Fill::Text("\u{1}".repeat(100_000))));
    run(process::Request { fills: fills.collect(), ..request("many", None) }).map(drop)
}

fn flood_pointers(_: &str) -> Result {
    inputs::get(&format!("/{}", "x".repeat(17 * MIB))).map(drop)
}

fn flood_memo(_: &str) -> Result {
    for_ever(|n| memo::set(&n.to_string(), Some(&"x".repeat(1000))))
}

fn flood_files(_: &str) -> Result {
    for_ever(|n| files::write(&format!("{n}.json"), &vec![0; 16 * MIB]))
}

fn send_huge_text(_: &str) -> Result {
    say(&"x".repeat(65 * MIB));
    Ok(())
}

fn send_wide_value(_: &str) -> Result {
    memo::remember("it", json(format!("[{}0]", "0,".repeat(6 * MIB))))
}

fn send_deep_value(_: &str) -> Result {
    memo::remember("it", json("[".repeat(10_000) + &"]".repeat(10_000)))
}

fn double_secret(_: &str) -> Result {
    let mut secret = secrets::join(vec![Part::Text("x".repeat(MIB))]);
    for_ever(|_| {
        secret = secrets::join(vec![Part::Secret(secret.clone()), Part::Secret(secret.clone())]);
        Ok(())
    })
}

fn double_escapes(_: &str) -> Result {
    let mut secret = password()?;
    for_ever(|_| {
        secret = secret.escaped(&Escape::Dollar);
        Ok(())
    })
}

/// Pays no heed to whether its requests succeed.
fn ask_then_run(count: &str) -> Result {
    (0..count.parse().expect("a number")).for_each(|_: u32| _ = memo::get(&"x".repeat(1000)));
    _ = run(request("plain", None));
    Ok(())
}
