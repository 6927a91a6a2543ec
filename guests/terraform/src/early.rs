//! Where a module needs its variables outside a plan. Older tools refuse them there, so each
//! command gets them only if the module shows that it needs them.

use cofferdam_sdk::Plain;

use crate::syntax::{blocks, labelled, strings};

#[derive(Default)]
pub struct EarlyUse {
    /// To find or decrypt the state, which only OpenTofu allows.
    pub for_state: bool,
    /// To load the configuration.
    pub for_loading: bool,
    /// It calls a module from elsewhere, which cannot be read here.
    pub is_unknown: bool,
}

impl EarlyUse {
    pub fn note(&mut self, body: &Plain, is_root: bool) {
        let mut settings = blocks(body, "terraform").iter().flat_map(Plain::members);
        self.for_state |= is_root
            && settings.any(|(kind, it)| {
                ["backend", "cloud", "encryption"].contains(&kind) && reads_variable(it)
            });
        let any_has = |kind, key| labelled(body, kind).iter().any(|(_, it)| it.get(key).is_some());
        self.for_loading |= any_has("variable", "const") || any_has("provider", "for_each");
        for (_, call) in labelled(body, "module") {
            self.for_loading |=
                ["source", "version"].iter().filter_map(|key| call.get(key)).any(reads_variable);
        }
    }
}

fn reads_variable(value: &Plain) -> bool {
    let mut texts = Vec::new();
    strings(value, &mut texts);
    let mut expressions = texts.iter().filter_map(|text| Some(text.split_once('{')?.1));
    expressions.any(|it| it.contains("var.") || it.contains("local."))
}

#[cfg(test)]
mod tests {
    use cofferdam_sdk::testing::Host;

    use crate::module::Module;

    #[test]
    fn tells_what_the_variables_are_needed_for() {
        for (text, expected) in [
            ("variable \"a\" {}", [false; 3]),
            ("terraform {\n backend \"s3\" { key = \"a.local.b\" }\n}", [false; 3]),
            ("terraform {\n backend \"s3\" { key = \"a/${var.b}\" }\n}", [true, false, false]),
            ("variable \"a\" { const = true }", [false, true, false]),
            ("module \"a\" { source = \"b/c/d\" }", [false, false, true]),
            ("module \"a\" { source = local.b }", [false, true, true]),
        ] {
            Host::new().file("main.tf", text);
            let early = Module::read(".").unwrap().early;
            assert_eq!([early.for_state, early.for_loading, early.is_unknown], expected, "{text}");
        }
    }
}
