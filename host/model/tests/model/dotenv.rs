//! Changing `.env` in place.

use cofferdam_model::{Dotenv, Secret};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn parsed(text: &str) -> Dotenv {
    Dotenv::parse(text.to_owned()).unwrap_or_else(|errors| panic!("{errors}"))
}

#[test]
fn only_the_value_changes() {
    let cases = [
        ("", "new", "S=new\n"),
        ("A=1", "a b", "A=1\nS='a b'\n"),
        (
            "\u{feff}export S = old # note\r\nA=1",
            "it's",
            "\u{feff}export S = \"it's\" # note\r\nA=1",
        ),
        ("S='one\r\ntwo' # note\r\n", "a\nb", "S='a\r\nb' # note\r\n"),
        ("S= # note\n", "$x", "S='$x' # note\n"),
        ("S=\nA=1\n", "", "S=''\nA=1\n"),
    ];
    for (before, value, after) in cases {
        let mut dotenv = parsed(before);
        dotenv.set("S", &Secret::new(value)).unwrap();
        assert_eq!(dotenv.expose(), after);
    }
}

#[test]
fn a_blank_sets_nothing_and_replaces_nothing() {
    let mut dotenv = parsed("A=1\n");
    ["A", "B"].into_iter().for_each(|name| dotenv.add_blank(name));
    assert_eq!(dotenv.expose(), "A=1\nB=\n");
    assert!(parsed(dotenv.expose()).filled_in("B").is_none());
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_value_reads_back_exactly_or_is_refused(
        value in "(['\"# \t\n\r\0$\\\\=aé\u{a0}\u{feff}]|A=|' #){0,8}",
        old in prop::sample::select(vec!["", "S=old", "S= # it's", "S=\"a\nb\" # \"c\"", "S="]),
        end in prop::sample::select(vec!["\n", "\r\n", "\r"]),
    ) {
        let before = format!("A=1\n{old}\nZ='two\nlines'").replace('\n', end);
        let mut dotenv = parsed(&before);
        if dotenv.set("S", &Secret::new(&value)).is_ok() {
            let read = parsed(dotenv.expose());
            let values = ["A", "S", "Z"].map(|name| read.get(name).map(Secret::expose));
            prop_assert_eq!(values, [Some("1"), Some(&*value), Some("two\nlines")]);
        } else {
            prop_assert_eq!(dotenv.expose(), before);
            prop_assert!(value.contains(['\r', '\0']) || value.contains('\'') && value.contains('"'));
        }
    }
}
