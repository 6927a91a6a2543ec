//! What one deployer instance may use. Passing a limit ends it.

use std::time::Duration;

const MIB: usize = 1 << 20;

/// The component file.
pub const COMPONENT_BYTES: usize = 128 * MIB;
pub const MANIFEST_BYTES: usize = 256 << 10;

pub const MEMORY_BYTES: usize = 512 * MIB;
/// For each step, not counting the time that it waits for tools.
pub const BUSY_TIME: Duration = Duration::from_secs(20);
/// What one call can hand to the host.
pub const CALL_BYTES: usize = 64 * MIB;
pub const HANDLES: usize = 200_000;
/// All the secrets that it has the host build.
pub const JOINED_BYTES: usize = 256 * MIB;

pub const REQUESTS_PER_STEP: usize = 500_000;
pub const LOG_BYTES_PER_STEP: usize = 4 * MIB;
/// Through WASI's stdout and stderr, in all.
pub const PRINTED_BYTES: usize = MIB;
/// One sleep through WASI, which counts as busy time.
pub const SLEEP: Duration = Duration::from_secs(5);
/// A request's subject in the record, and a message in an error.
pub const TEXT_CHARS: usize = 2000;

pub const SOURCE_READ_BYTES: u64 = 64 * MIB as u64;
pub const WRITTEN_BYTES: usize = 128 * MIB;
pub const WRITTEN_FILES: usize = 10_000;
pub const MEMO_BYTES: usize = 64 << 10;

/// Linux's limit for one argument or environment entry, less its terminator.
pub const ARGUMENT_BYTES: usize = (128 << 10) - 1;
