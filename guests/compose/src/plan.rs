//! Compares what should be running with what is.
//!
//! After each apply, the memo has a keyed hash of each service's definition together with what
//! Docker then held. A service is unchanged only if both are still the same, and it is well.

use cofferdam_sdk::{Action, Change, Error, Plan, Problem, Result, Value, Verdict, log, memo};

use crate::OUTPUT;
use crate::live::{self, Address, Condition, Live, Ownership};
use crate::stack::{Service, Stack};

#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Create,
    Update,
    /// Only Docker can tell, as it deploys.
    Unsure,
    Keep,
    Delete,
}

pub struct Planned {
    pub stacks: Vec<Stack>,
    pub live: Vec<Live>,
    fates: Vec<(Address, Fate)>,
}

impl Planned {
    pub fn new(stacks: Vec<Stack>, live: Vec<Live>) -> Result<Self> {
        for service in &live {
            if let Ownership::Theirs(owner) = &service.ownership {
                let message = format!(
                    "the stack `{}` belongs to the stage `{}` of the deployment `{}`",
                    service.address.stack, owner.stage, owner.deployment
                );
                let hint = Some("rename the namespace, or destroy that stage first".to_owned());
                return Err(Error::Denied(Problem { message, at: None, hint }));
            }
        }
        let mut fates = Vec::new();
        for service in stacks.iter().flat_map(|stack| &stack.services) {
            fates.push((
                service.address.clone(),
                fate(service, live::find(&live, &service.address))?,
            ));
        }
        for (address, _) in live::ours(&live) {
            if !fates.iter().any(|(wanted, _)| wanted == address) {
                fates.push((address.clone(), Fate::Delete));
            }
        }
        Ok(Self { stacks, live, fates })
    }

    pub fn fate(&self, address: &Address) -> Fate {
        self.fates.iter().find(|(it, _)| it == address).map_or(Fate::Keep, |(_, fate)| *fate)
    }

    /// Whether something changes for certain.
    pub fn changes(&self) -> bool {
        self.fates.iter().any(|(_, fate)| ![Fate::Keep, Fate::Unsure].contains(fate))
    }

    pub fn plan(&self) -> Plan {
        let change = |(address, fate): &(Address, Fate)| {
            let action = match fate {
                Fate::Create => Action::Create,
                Fate::Update | Fate::Unsure => Action::Update,
                Fate::Delete => Action::Delete,
                Fate::Keep => return None,
            };
            Some(Change { address: address.to_string(), type_: "service".to_owned(), action })
        };
        let items: Vec<_> = self.fates.iter().filter_map(change).collect();
        let services = self.stacks.iter().flat_map(|stack| &stack.services);
        let verdict = match self.changes() {
            true => {
                Verdict::Changes { items, planned: services.map(|it| it.wanted.clone()).collect() }
            }
            false if items.is_empty() => return Plan::unchanged(),
            false => Verdict::CannotTell,
        };
        Plan { verdict, changing_outputs: Some(vec![OUTPUT.to_owned()]) }
    }

    pub fn shown(&self) -> Value {
        let changing = self.fates.iter().filter(|(_, fate)| *fate != Fate::Keep);
        Value::map(changing.map(|(address, fate)| (address.to_string(), fate.word().into())))
    }

    pub fn log(&self) {
        for stack in self.fates.chunk_by(|a, b| a.0.stack == b.0.stack) {
            let services =
                stack.iter().map(|(it, fate)| format!("{} ({})", it.service, fate.word()));
            log::info(format!("{}: {}", stack[0].0.stack, Vec::from_iter(services).join(", ")));
        }
    }
}

impl Fate {
    fn word(self) -> &'static str {
        match self {
            Self::Create => "create",
            Self::Update => "update",
            Self::Unsure => "update if it differs",
            Self::Keep => "unchanged",
            Self::Delete => "delete",
        }
    }
}

fn fate(service: &Service, live: Option<&Live>) -> Result<Fate> {
    let key = service.address.to_string();
    let is_remembered = memo::get(&key).is_some();
    Ok(match live {
        _ if is_remembered && memo::matches(&key, &fingerprint(service, live))? => match live {
            Some(live) if !live.is_well() => Fate::Update,
            _ if service.image_moves => Fate::Unsure,
            _ => Fate::Keep,
        },
        None => Fate::Create,
        Some(live) if is_remembered || !live.is_ours() || !live.is_well() => Fate::Update,
        Some(_) if service.has_unseen_input => Fate::Update,
        Some(_) => Fate::Unsure,
    })
}

/// A service with no replicas has no containers, and so no `live`.
pub fn remember(service: &Service, live: Option<&Live>) -> Result {
    let key = service.address.to_string();
    // `matches` alone cannot tell a different payload from none.
    memo::set(&key, "")?;
    memo::remember(&key, &fingerprint(service, live))
}

fn fingerprint(service: &Service, live: Option<&Live>) -> Value {
    // A container that someone stopped may well have exited with 0.
    let has_ended =
        !service.is_one_shot && live.is_some_and(|it| it.condition == Condition::Completed);
    Value::List(vec![
        service.wanted.clone(),
        live.map(|it| it.spec.clone()).into(),
        has_ended.into(),
    ])
}
