//! Which account, cluster or daemon a stage's tools will really act on.

use serde_json::Value as Json;

use super::Grant;
use super::presets::PRESETS;
use crate::Layout;

impl Grant {
    /// `chosen` is what the documents choose in place of the operator's current setting. Then each
    /// name is followed to what it stands for, since any cluster can be given any name.
    pub fn aim(&mut self, chosen: Vec<(String, String)>, layout: &Layout) {
        self.target.extend(chosen);
        for preset in
            self.presets.iter().map(|name| &PRESETS[name]).filter(|it| !it.look_up.is_empty())
        {
            let texts = self
                .configuration_files(preset, &layout.root)
                .into_iter()
                .flat_map(fs_err::read_to_string);
            let files: Vec<Json> = texts.flat_map(|text| serde_saphyr::from_str(&text)).collect();
            for (key, step) in &preset.look_up {
                let Some(name) = self.target.get(&step.named_by) else { continue };
                let mut entries =
                    files.iter().filter_map(|file| file[&step.list].as_array()).flatten();
                let found = entries.find(|entry| entry["name"] == name.as_str());
                let value = found.and_then(|entry| entry.pointer(&step.pick)?.as_str());
                self.target.extend(value.map(|value| (key.clone(), value.to_owned())));
            }
        }
    }
}
