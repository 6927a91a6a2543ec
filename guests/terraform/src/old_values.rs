//! Keeps a secret that the host does not know out of a plan's text.
//!
//! A plan shows what the state holds. That may be a secret's earlier value, perhaps from another
//! checkout, so an old value is shown only beside a new one that is plainly no secret.

use cofferdam_sdk::log;

const HIDDEN: &str = "***";

/// `text` is already masked.
pub fn show_without(text: &str) {
    without_old_values(text).into_iter().for_each(log::info);
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn without_old_values(text: &str) -> Vec<String> {
    let (mut shown, mut lines) = (Vec::new(), text.lines().peekable());
    while let Some(line) = lines.next() {
        shown.push(without_old_value(line));
        let mark = line.trim_start().get(..2).unwrap_or_default();
        if !["- ", "~ "].contains(&mark) || !line.contains("<<-EOT") {
            continue;
        }
        // The lines of a text that goes as a whole have no mark of their own.
        let is_within = |it: &&str| it.trim().is_empty() || indent(it) > indent(line) + mark.len();
        let body = Vec::from_iter(std::iter::from_fn(|| lines.next_if(is_within)));
        match mark == "- " || lines.peek().is_none_or(|end| end.contains(" -> ")) {
            true => shown.push(format!("{:1$}{HIDDEN}", "", indent(line) + 6)),
            false => shown.extend(body.into_iter().map(without_old_value)),
        }
    }
    shown
}

fn without_old_value(line: &str) -> String {
    let body = line.trim_start();
    let (Some(mark @ ("- " | "~ ")), true) = (body.get(..2), body.len() < line.len()) else {
        return line.to_owned();
    };
    let (start, rest) = line.split_at(line.len() - body.len() + mark.len());
    // A name is one word. Anything else is a line of a text, or an item of a list.
    let named = rest.split_once(" = ").filter(|(name, _)| is_name(name.trim_end()));
    let (name, value) =
        named.map_or((String::new(), rest), |(name, value)| (format!("{name} = "), value));
    let (old, new) = value.rfind(" -> ").map_or((value, ""), |at| value.split_at(at));
    let is_structure = old.ends_with(['{', '[', '('])
        || old.starts_with("<<-")
        || (named.is_none() && old.ends_with("{}"));
    let says_nothing =
        ["true", "false", "null", "[]", "{}", "\"\"", "(sensitive value)", "destroy"]
            .contains(&old.trim_end_matches(','));
    let is_beside_plain = mark == "~ " && !new.contains(HIDDEN) && !new.starts_with(" -> (");
    match is_structure || says_nothing || is_beside_plain {
        true => line.to_owned(),
        false => format!("{start}{name}{HIDDEN}{new}"),
    }
}

fn is_name(text: &str) -> bool {
    !text.contains(' ') || (text.starts_with('"') && text.ends_with('"'))
}

#[cfg(test)]
mod tests {
    use super::{without_old_value, without_old_values};

    #[test]
    fn a_text_of_several_lines_is_hidden_when_it_goes_as_a_whole() {
        for (mark, end, is_shown) in [
            ("-", " -> null", false),
            ("-", ",", false),
            ("~", " -> (known after apply)", false),
            ("~", "", true),
        ] {
            let text = format!(
                "  {mark} a = <<-EOT\n        one\n\n        EOT\n        two\n    EOT{end}\n  + b = 1"
            );
            let shown = without_old_values(&text).join("\n");
            assert!(
                shown.contains("one") == is_shown && shown.contains("two") == is_shown,
                "{shown}"
            );
            assert!(shown.ends_with(&format!("    EOT{end}\n  + b = 1")), "{shown}");
        }
    }

    #[test]
    fn an_old_value_stays_only_beside_a_plain_new_one() {
        for (line, shown) in [
            (r#"  ~ size = "small" -> "large""#, r#"  ~ size = "small" -> "large""#),
            (r#"  ~ url  = "a:old@h" -> "a:***@h""#, r#"  ~ url  = *** -> "a:***@h""#),
            (r#"  ~ out  = "old" -> (known after apply)"#, "  ~ out  = *** -> (known after apply)"),
            (r#"  - "a b" = "old" -> null"#, r#"  - "a b" = *** -> null"#),
            ("      - PASSWORD old one", "      - ***"),
            (r#"  - resource "a" "b" {"#, r#"  - resource "a" "b" {"#),
            ("  - enabled = true -> null", "  - enabled = true -> null"),
            ("- Installing a provider", "- Installing a provider"),
        ] {
            assert_eq!(without_old_value(line), shown);
        }
    }
}
