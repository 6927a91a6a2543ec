//! Whether a playbook gets the variables, features, `properties` and `custom` under their own names.
//!
//! They outrank all of a playbook's own variables. strata hands none over in v1, where a property
//! that is meant for Terraform may well share a name with one of those.

use cofferdam_sdk::{Error, Result, files, inputs};
use cofferdam_shapes::{is_v1, module_files};

use crate::variables::FLAT;

const SETTING: &str = "/settings/values_by_name";

pub fn is_on() -> Result<bool> {
    Ok(inputs::parse::<Option<bool>>(SETTING)?.unwrap_or(!is_v1()?))
}

/// Release 0.1 handed them over in v1 too. A playbook that it deployed, and that mentions one,
/// might now carry on with a default.
pub fn check_former_use(source: &str) -> Result {
    let is_chosen = inputs::parse::<Option<bool>>(SETTING)?.is_some();
    if is_chosen || !is_v1()? || !inputs::parse::<bool>("/run/has_former_names")? {
        return Ok(());
    }
    let mut names = Vec::new();
    for (input, _) in FLAT {
        names.extend(inputs::keys(input)?);
    }
    for file in module_files::below(source, ".")? {
        // One that cannot be read is too large to be a play or a template.
        let Ok(text) = files::read_text(&file.source) else { continue };
        for (line, text) in (1..).zip(text.lines()) {
            let mut words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
            if let Some(name) = words.find(|word| names.iter().any(|name| name == word)) {
                return Err(Error::invalid(format!(
                    "this stage was deployed with `{name}` as a variable, which v1 no longer gives it"
                ))
                .at_line(file.source, line)
                .hint(
                    "add `values_by_name: true` to the provisioner's `configuration` to carry on as \
                     before, or `false` to do as strata does",
                ));
            }
        }
    }
    Ok(())
}
