//! Looks for a secret everywhere that it must not be.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;

use super::{Project, Ran, Running};

/// Awkward for every channel. Its core is what the searches look for, since no escape alters it.
pub const CANARY: &str = "q\"u'o $x ${y} %{z} \\n #<&> é🙂 Xk29canary77Zq\nsecond-line";
const CORE: &[u8] = b"Xk29canary77Zq";

/// A plain value. Finding it shows that the search really reads the deployer's memory.
pub const PLAIN_MARKER: &str = "plainmarker40417";

fn holds(bytes: &[u8], needle: &[u8]) -> bool {
    String::from_utf8_lossy(bytes).contains(&*String::from_utf8_lossy(needle))
}

impl Running {
    /// While a tool waits: the canary is in no deployer's memory, and in no argument of ours.
    #[track_caller]
    pub fn hides_canary(&self) {
        let memory = self.guest_memory();
        assert!(holds(&memory, PLAIN_MARKER.as_bytes()), "the deployer's memory was not found");
        assert!(!holds(&memory, CORE), "the canary is in a deployer's memory");

        let mut processes = vec![self.child.id().to_string()];
        let mut seen = 0;
        while let Some(process) = processes.pop() {
            seen += 1;
            assert!(
                !holds(&fs::read(format!("/proc/{process}/cmdline")).unwrap_or_default(), CORE),
                "the canary is in argv"
            );
            for thread in
                fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten()
            {
                let children =
                    fs::read_to_string(thread.path().join("children")).unwrap_or_default();
                processes.extend(children.split_whitespace().map(str::to_owned));
            }
        }
        assert!(seen >= 3, "the tool's process was not found");
    }

    /// A linear memory is the writable mappings just before its reservation, which spans gigabytes.
    fn guest_memory(&self) -> Vec<u8> {
        let process = format!("/proc/{}", self.child.id());
        let memory = File::open(format!("{process}/mem")).unwrap();
        let (mut found, mut writable_from) = (Vec::new(), None);
        for mapping in fs::read_to_string(format!("{process}/maps")).unwrap().lines() {
            let words: Vec<_> = mapping.split([' ', '-']).collect();
            let [start, end] =
                [words[0], words[1]].map(|hex| u64::from_str_radix(hex, 16).unwrap());
            if words[2] == "rw" {
                writable_from.get_or_insert(start);
            } else if let Some(from) = writable_from.take().filter(|_| end - start > 3 << 30) {
                let mut bytes = vec![0; (start - from) as usize];
                // An instance that has just ended takes its memory with it.
                found.extend(
                    memory.read_exact_at(&mut bytes, from).map(|()| bytes).unwrap_or_default(),
                );
            }
        }
        found
    }
}

impl Ran {
    #[track_caller]
    pub fn hides_canary(self) -> Self {
        self.never_says(&String::from_utf8_lossy(CORE))
    }
}

impl Project {
    /// The canary is in no file of the project or home, but those whose path ends with one of these.
    #[track_caller]
    pub fn has_canary_only_in(&self, tools_own: &[&str]) {
        self.has_only_in(&String::from_utf8_lossy(CORE), tools_own);
    }

    #[track_caller]
    pub fn has_only_in(&self, secret: &str, tools_own: &[&str]) {
        let files = walkdir::WalkDir::new(&self.outside).into_iter().map(Result::unwrap);
        for file in files.filter(|entry| entry.file_type().is_file()) {
            let path = file.path().to_string_lossy();
            let is_allowed = tools_own.iter().any(|ending| path.ends_with(ending));
            assert!(
                is_allowed || !holds(&fs::read(file.path()).unwrap(), secret.as_bytes()),
                "the secret is in {path}"
            );
        }
    }
}
