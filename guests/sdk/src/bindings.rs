//! Generated from `wit/`.

wit_bindgen::generate!({
    path: "../../wit",
    world: "deployer",
    pub_export_macro: true,
    export_macro_name: "export_component",
    default_bindings_module: "$crate::bindings",
});
