//! The modules that a stage deploys, and the names of their services.

use cofferdam_sdk::{Result, inputs, pointer};

/// One module of one namespace.
#[derive(Clone, Debug)]
pub struct Module {
    pub namespace: String,
    /// The name of its folder in a build.
    pub name: String,
    /// What its services and volumes are named after: its document, unless the namespace uses
    /// that document twice.
    pub prefix: String,
    /// Where it is in the inputs.
    pub pointer: String,
}

/// The modules of one `type` in the stage's namespaces, in order. Nothing else of any module is
/// read, since one of another type may hold what this stage cannot have.
pub fn modules(module_type: &str) -> Result<Vec<Module>> {
    let mut modules = Vec::new();
    for namespace in inputs::parse::<Vec<String>>("/stage/namespaces")? {
        let listed = pointer::child("/platform/namespaces", &namespace) + "/modules";
        let mut found = Vec::new();
        for name in inputs::keys(&listed)? {
            let pointer = pointer::child(&listed, &name);
            if inputs::get(&format!("{pointer}/type"))?.as_str() == Some(module_type) {
                let document: String = inputs::parse(&format!("{pointer}/module"))?;
                found.push((name, document, pointer));
            }
        }
        for (name, document, pointer) in &found {
            let is_shared = found.iter().any(|(other, its, _)| its == document && other != name);
            modules.push(Module {
                namespace: namespace.clone(),
                name: name.clone(),
                prefix: if is_shared { name } else { document }.clone(),
                pointer: pointer.clone(),
            });
        }
    }
    Ok(modules)
}

impl Module {
    /// A service's name among those of other modules.
    pub fn key(&self, service: &str) -> String {
        key(&self.prefix, service)
    }

    /// What release 0.1 called a service, if that differs.
    pub fn former_key(&self, service: &str) -> Option<String> {
        Some(key(&self.name, service)).filter(|former| *former != self.key(service))
    }

    /// Whether `@name` in a `depends_on` means this module.
    pub fn is_called(&self, name: &str) -> bool {
        self.prefix == name || self.name == name
    }

    /// Where its files go in a build.
    pub fn folder(&self) -> String {
        format!("{}/{}", self.namespace, self.name)
    }

    /// The names of its services.
    pub fn services(&self) -> Result<Vec<String>> {
        let services = inputs::children(&format!("{}/services", self.pointer))?;
        services.iter().map(|service| inputs::parse(&format!("{service}/name"))).collect()
    }
}

fn key(module: &str, service: &str) -> String {
    if module == service { service.to_owned() } else { format!("{module}-{service}") }
}
