use cofferdam_exec::Use;

use super::*;

const KEY: Key = Key::new([1; 32]);

/// Each part as it is stored, with its fact. `?` is unknown, and the `variable` ones stand.
struct Table(&'static [(&'static str, &'static str)]);

impl Facts for Table {
    fn standing(&self, _: Purpose) -> Vec<Part> {
        self.used().into_iter().filter(|part| matches!(part, Part::Variable(_))).collect()
    }

    fn used(&self) -> Vec<Part> {
        self.0.iter().map(|(part, _)| part.to_string().into()).collect()
    }

    fn fact(&self, part: &Part, _: Purpose) -> Fact {
        match self.0.iter().find(|(it, _)| *it == part.to_string()) {
            Some((_, "?")) => Fact::Unknown,
            found => Fact::Known(found.map_or("absent", |(_, fact)| fact).to_owned()),
        }
    }
}

fn changes(then: &Table, now: &Table) -> Option<String> {
    let then = MadeFrom::of(then.used(), then, Purpose::Deploy, KEY);
    let then: MadeFrom = serde_json::from_str(&serde_json::to_string(&then).unwrap()).unwrap();
    describe_changes(&then.now(now, Purpose::Deploy, KEY).changes_since(&then))
}

#[test]
fn only_what_was_used_or_stands_counts() {
    let then = Table(&[("source a", "1")]);
    assert_eq!(changes(&then, &Table(&[("source a", "1"), ("source b", "2")])), None);
    assert_eq!(
        changes(&then, &Table(&[("variable V", "2")])).unwrap(),
        "the source `a`, the variable `V` changed"
    );
}

#[test]
fn what_is_or_was_unknown_is_never_the_same() {
    let (known, unknown) = (Table(&[("input /a", "1")]), Table(&[("input /a", "?")]));
    for (then, now) in [(&known, &unknown), (&unknown, &known), (&unknown, &unknown)] {
        assert_eq!(changes(then, now).unwrap(), "the input `/a` changed");
    }
}

#[test]
fn a_part_is_stored_under_one_name_for_good() {
    for (part, stored) in [
        (Part::File(Use::Read, "a b".into()), "source a b"),
        (Part::File(Use::Listed, ".".into()), "listing ."),
        (Part::File(Use::Probed, "a".into()), "path a"),
        (Part::Outside(Use::Read, "~/a".into()), "granted-file ~/a"),
        (Part::Program("jq".into()), "program jq"),
        (Part::Input("/a".into()), "input /a"),
        (Part::Whole(Whole::Tools), "tools"),
        (Part::Unfamiliar("later thing".into()), "later thing"),
    ] {
        assert_eq!((part.to_string(), Part::from(stored.to_owned())), (stored.to_owned(), part));
    }
}
