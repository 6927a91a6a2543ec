//! The script deployer, with real PowerShell.

use crate::support::{Documents, Project};

#[test]
fn a_script_takes_values_and_gives_outputs() {
    let project = Project::new();
    Documents::default()
        .stage("a", "", "tool: script")
        .environment("variables: [{key: NAME, store: constant, value: 'two $words'}]")
        .deployment(
            "lifecycle: {deploy_apply: {scripts: [up.ps1]}, deploy_output: {scripts: [out.ps1]}}",
        )
        .write(&project);
    project.write("up.ps1", "Write-Output \"hello $env:NAME\"\r\n");
    project.write(
        "out.ps1",
        "@{name = $env:NAME} | ConvertTo-Json | Set-Content $env:OUTPUT_PATH\r\n",
    );
    let ran = project.ok("deploy --yes").says("[a] hello two $words");
    assert_eq!(ran.stage("a")["outputs"]["name"], "two $words");
}
