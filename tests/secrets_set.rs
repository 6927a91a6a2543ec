//! The arguments of `secrets set`.

use crate::support::{Documents, Project};

const VALUE: &str = "Xk29canary77Zq";

fn project() -> Project {
    let project = Project::new();
    let secrets = "secrets: [{key: session, store: environment, value: SESSION}, \
        {key: pin, store: environment, value: PIN, generate: {type: numeric, length: 6}}]";
    Documents::default().script("greet", "").environment(secrets).write(&project);
    project
}

fn stored(project: &Project, name: &str) -> String {
    let text = project.read(".env");
    text.lines().find_map(|line| line.strip_prefix(&format!("{name}="))).unwrap().to_owned()
}

#[test]
fn generate_makes_a_token_for_each_key_or_follows_its_recipe() {
    let project = project();
    let ran = project.run("secrets set session pin --generate").exits(0);
    let (token, pin) = (stored(&project, "SESSION"), stored(&project, "PIN"));
    assert_eq!(ran.stdout, "generated SESSION in .env\ngenerated PIN in .env\n");
    assert_eq!(token.len(), 40);
    assert!(token.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)));
    assert!(pin.len() == 6 && pin.chars().all(|c| c.is_ascii_digit()));

    let ran = project.run(&format!("secrets set --generate session {VALUE}")).exits(0);
    ran.says("no deployment reads key 2").never_says(VALUE);
    assert_ne!(stored(&project, "SESSION"), token);
}

#[test]
fn a_mistake_stores_nothing_and_is_not_repeated() {
    let project = project();
    for arguments in [
        "session --generat",
        "session -g",
        "session -hVALUE",
        "session -",
        "session \u{2014}generate",
        "session --VALUE",
        "session -vVALUE",
        "session -CVALUE",
        "session --generate=VALUE",
        "session --json=VALUE",
        "session --value VALUE",
        "session two VALUE",
        "session VALUE! --generate",
        "--VALUE",
        "--generate",
    ] {
        let command = format!("secrets set {}", arguments.replace("VALUE", VALUE));
        project.run(&command).exits(2).never_says(VALUE);
        assert!(!project.exists(".env"), "{arguments}");
    }
}

#[test]
fn a_value_that_begins_with_a_dash_goes_after_two() {
    let project = project();
    project.ok("secrets set session -- --generate");
    assert_eq!(stored(&project, "SESSION"), "--generate");
}
