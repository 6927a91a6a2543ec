//! Stops a deploy that would leave behind what release 0.1 named after a namespace's entry for a
//! module, where strata names it after the module's document.

use cofferdam_sdk::{Error, Result, inputs};
use cofferdam_shapes::services::Module;

use crate::docker;
use crate::document::{Namespace, volume_name};
use crate::live::{self, Address, Live};

pub fn check(namespace: &Namespace, live: &[Live]) -> Result {
    for module in namespace.modules.iter().filter(|module| module.prefix != module.name) {
        check_volumes(module)?;
        check_services(namespace, module, live)?;
    }
    Ok(())
}

/// A volume outlives its stack, so this holds after a destroy too.
fn check_volumes(module: &Module) -> Result {
    let exists = |volume: &str| {
        let inspect = docker::command("volume-inspect").fill("volume", volume);
        Ok::<_, Error>(inspect.outcome()?.code == 0)
    };
    for service in inputs::children(&format!("{}/services", module.pointer))? {
        for mount in inputs::children(&format!("{service}/mounts"))? {
            let written = inputs::get(&mount)?;
            let in_docker = |prefix| {
                let volume = volume_name(&module.namespace, prefix, &written)?;
                Some(format!("{}_{volume}", module.namespace))
            };
            if let Some((former, current)) = in_docker(&module.name).zip(in_docker(&module.prefix))
                && exists(&former)?
                && !exists(&current)?
            {
                let message =
                    format!("the volume `{former}` is now called `{current}`, which is empty");
                let other_way = "destroy the stage, and copy its data to a volume of the new name";
                return Err(refusal(module, message, other_way));
            }
        }
    }
    Ok(())
}

/// Others reach a service by its name, and its volumes may be on another node of a Swarm.
fn check_services(namespace: &Namespace, module: &Module, live: &[Live]) -> Result {
    let mut wanted = Vec::new();
    for other in &namespace.modules {
        wanted.extend(other.services()?.iter().map(|service| other.key(service)));
    }
    for service in module.services()? {
        if let Some(former) = module.former_key(&service).filter(|former| !wanted.contains(former))
            && live::find(live, &Address::new(&module.namespace, &former))
                .is_some_and(Live::is_ours)
        {
            let message =
                format!("the service `{former}` is now called `{}`", module.key(&service));
            return Err(refusal(
                module,
                message,
                "destroy the stage, and move any data that it has",
            ));
        }
    }
    Ok(())
}

fn refusal(module: &Module, message: String, other_way: &str) -> Error {
    let Module { name, prefix, pointer, .. } = module;
    Error::denied(message).at_input(pointer).hint(format!(
        "to keep it, rename the module's document from `{prefix}` to `{name}`; or {other_way}"
    ))
}
