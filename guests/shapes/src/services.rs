//! The modules that a stage deploys, and the names of their services.

use cofferdam_sdk::{Result, inputs, pointer};

/// One module of one namespace.
#[derive(Clone, Debug)]
pub struct Module {
    pub namespace: String,
    /// The name of its folder in a build.
    pub name: String,
    /// Where it is in the inputs.
    pub pointer: String,
}

/// The modules of one `type` in the stage's namespaces, in order. Nothing else of any module is
/// read, since one of another type may hold what this stage cannot have.
pub fn modules(module_type: &str) -> Result<Vec<Module>> {
    let mut modules = Vec::new();
    for namespace in inputs::parse::<Vec<String>>("/stage/namespaces")? {
        let listed = pointer::child("/platform/namespaces", &namespace) + "/modules";
        for name in inputs::keys(&listed)? {
            let pointer = pointer::child(&listed, &name);
            if inputs::get(&format!("{pointer}/type"))?.as_str() == Some(module_type) {
                modules.push(Module { namespace: namespace.clone(), name, pointer });
            }
        }
    }
    Ok(modules)
}

/// A service's name among those of other modules.
pub fn key(module: &str, service: &str) -> String {
    if module == service { service.to_owned() } else { format!("{module}-{service}") }
}
