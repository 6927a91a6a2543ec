//! Whatever a value holds, each encoding gives it back exactly.

use cofferdam_value::{Escape, Plain, Value, pointer};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn any_text() -> impl Strategy<Value = String> {
    prop_oneof!["([${}\"\\\\/~01 \n\r\0é🙂\u{2028}]|\\{\\{|no|null){0,8}", any::<String>()]
}

fn any_value() -> impl Strategy<Value = Value<u8>> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::Bool),
        "-?(0|[1-9][0-9]{0,25})(\\.[0-9]{1,4})?([eE][+-]?[0-9]{1,4})?".prop_map(Value::Number),
        any_text().prop_map(Value::Text),
        any::<u8>().prop_map(Value::Secret),
    ];
    leaf.prop_recursive(4, 32, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::List),
            prop::collection::vec((any_text(), inner), 0..4).prop_map(Value::map),
        ]
    })
}

/// What a tool makes of text in which `escaped` stands for `special`. `None` if it would expand any.
fn expanded(text: &str, special: &str, escaped: &str) -> Option<String> {
    let Some(at) = text.find(special) else { return Some(text.to_owned()) };
    let rest = expanded(text[at..].strip_prefix(escaped)?, special, escaped)?;
    Some([&text[..at], special, &rest].concat())
}

proptest! {
    #![proptest_config(Config { cases: 512, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn json_keeps_text_order_and_the_spelling_of_numbers(value in any_value()) {
        let plain = value.masked();
        for json in [plain.to_json(), plain.to_json_pretty()] {
            let read = Plain::from_json(&json).unwrap();
            prop_assert_eq!(read.to_json(), plain.to_json());
            prop_assert_eq!(&read, &plain);
        }
    }

    #[test]
    fn secrets_come_back_where_they_were(value in any_value()) {
        let (json, secrets) = value.split(|secret| *secret);
        prop_assert_eq!(Value::assemble(&json, secrets).unwrap(), value);
    }

    #[test]
    fn a_pointer_keeps_its_keys(keys in prop::collection::vec(any_text(), 0..4)) {
        prop_assert_eq!(pointer::segments(&pointer::from_segments(&keys)), Some(keys));
    }

    #[test]
    fn escaped_text_expands_to_itself(text in any_text()) {
        let escapes = [(Escape::Dollar, "$", "$$"), (Escape::GoTemplate, "{{", r#"{{"{{"}}"#)];
        for (escape, special, escaped) in escapes {
            let written = Plain::from(&*text).escape(&escape, &|never| *never).to_text();
            prop_assert_eq!(expanded(&written, special, escaped), Some(text.clone()));
        }
    }
}
