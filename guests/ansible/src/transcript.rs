//! Reads what `ansible-playbook` printed. ansible-core has no format meant for programs.

use cofferdam_sdk::{Action, Change, IndexMap, Outcome};

pub struct Transcript {
    pub code: i32,
    /// Masked, so any word of it may be missing.
    pub text: String,
}

impl Transcript {
    pub fn new(outcome: Outcome) -> Self {
        Self { code: outcome.code, text: outcome.captured.as_str().unwrap_or_default().to_owned() }
    }

    /// The counts of each host, as in `ok=2 changed=1 ...`.
    fn recap(&self) -> impl Iterator<Item = &str> {
        let (_, recap) = self.text.rsplit_once("\nPLAY RECAP").unwrap_or_default();
        let counts = recap.lines().filter_map(|line| Some(line.split_once(" : ")?.1));
        counts.filter(|counts| counts.matches('=').count() >= 4)
    }

    pub fn touched_a_host(&self) -> bool {
        self.recap().next().is_some()
    }

    /// Whether it ended before any task: for a fault in its files, or since no host let it in.
    pub fn was_shut_out(&self) -> bool {
        let did_nothing = |counts: &str| {
            ["ok=0", "skipped=0", "failed=0"]
                .iter()
                .all(|zero| counts.split_whitespace().any(|it| it == *zero))
        };
        !self.touched_a_host()
            || (self.recap().all(did_nothing) && self.text.contains("Permission denied"))
    }

    pub fn changed_nothing(&self) -> bool {
        self.recap().all(|counts| counts.split_whitespace().any(|it| it == "changed=0"))
    }

    pub fn unmatched_plays(&self) -> Vec<&str> {
        let lines = self.under(&["PLAY"]);
        lines.filter(|(_, line)| *line == "skipping: no hosts matched").map(|it| it.0).collect()
    }

    /// Whether a task of this role ran on any host. A masked name may be the role's.
    pub fn ran_role(&self, role: &str) -> bool {
        self.under(&["TASK"]).any(|(task, line)| {
            let owner = task.split_once(" : ").map_or("", |(owner, _)| owner);
            (line.starts_with("ok: [") || line.starts_with("changed: ["))
                && (owner.rsplit('/').next() == Some(role) || owner.contains("***"))
        })
    }

    /// Each task that changed a host, once however many items it looped over.
    pub fn changes(&self) -> Vec<Change> {
        let changes = self.under(&["TASK", "RUNNING HANDLER"]).filter_map(|(task, line)| {
            let host = line.strip_prefix("changed: [")?.split([']', ' ']).next()?;
            let address = format!("{host}: {task}");
            let change =
                Change { address: address.clone(), type_: "task".into(), action: Action::Update };
            Some((address, change))
        });
        changes.collect::<IndexMap<_, _>>().into_values().collect()
    }

    /// Each line, with the name in the last banner of these kinds, such as `TASK [name] ***`.
    fn under(&self, kinds: &'static [&str]) -> impl Iterator<Item = (&str, &str)> {
        self.text.lines().scan("", |name, line| {
            let banner = line.split_once(" [").filter(|(kind, _)| kinds.contains(kind));
            if let Some((found, _)) = banner.and_then(|(_, rest)| rest.rsplit_once(']')) {
                *name = found;
            }
            Some((*name, line))
        })
    }
}
