//! What one deployer instance may use. Passing a limit ends it.

use std::time::Duration;

const MIB: usize = 1 << 20;

/// The component file.
pub const COMPONENT_BYTES: usize = 128 * MIB;
pub const MANIFEST_BYTES: usize = 256 << 10;
/// In each of a manifest's lists of globs.
pub const GLOBS: usize = 100;
pub const GLOB_BYTES: usize = 200;
/// A settings schema, with its references written out.
pub const SCHEMA_MEMBERS: usize = 20_000;
pub const SCHEMA_DEPTH: usize = 64;
pub const SCHEMA_PATTERNS: usize = 100;

pub const MEMORY_BYTES: usize = 512 * MIB;
/// For each step, not counting the time that it waits for tools.
pub const BUSY_TIME: Duration = Duration::from_secs(20);
/// What one call can hand to the host.
pub const CALL_BYTES: usize = 64 * MIB;
/// As many as wasmtime allows.
pub const HANDLES: usize = 100_000;
/// All the values and secrets that it has the host build.
pub const BUILT_BYTES: usize = 512 * MIB;
/// What the host spends on one member of a value, beyond its text.
pub const MEMBER_BYTES: usize = 100;
/// In what one command captures.
pub const CAPTURED_MEMBERS: usize = 8_000_000;
/// A stage's outputs; and, apart from those, the secrets that it derives. All may need masking.
pub const MASKED_BYTES: usize = 8 * MIB;
/// How much of either is masked in every encoding, which can take a thousand times its size.
pub const ENCODED_BYTES: usize = 256 << 10;

/// Its requests, as the record holds them.
pub const RECORD_BYTES_PER_STEP: usize = 64 * MIB;
/// The pointers to all the inputs that it has read.
pub const POINTER_BYTES: usize = 16 * MIB;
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

/// At least as many as a JSON text has, counted without parsing it.
pub fn members(json: &str) -> usize {
    json.bytes().filter(|byte| b",[{".contains(byte)).count()
}
