//! The `infisical` store, with the real curl against a stand-in for the server. The expected
//! requests are those that strata makes.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, Sender, channel};

use serde_json::{Value as Json, json};

use super::{project_with, received, write_integration};
use crate::support::{CANARY, Project};

const TOKEN: &str = "access-token-7Hq2";
const CLIENT_SECRET: &str = r#"client"secret\&"#;
const LOGIN: &str = "POST /api/v1/auth/universal-auth/login";

struct StandIn {
    address: String,
    requests: Receiver<String>,
}

impl StandIn {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        let (sender, requests) = channel();
        std::thread::spawn(move || {
            listener.incoming().flatten().for_each(|stream| serve(stream, &sender))
        });
        Self { address, requests }
    }

    /// The method and target of each request since the last call. An escape's case means nothing.
    fn requests(&self) -> Vec<String> {
        self.requests.try_iter().map(|request| request.replace("%2f", "%2F")).collect()
    }
}

fn serve(mut stream: TcpStream, requests: &Sender<String>) {
    let mut reader = BufReader::new(&stream);
    let head: Vec<_> =
        (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body).unwrap();
    let request = head[0].trim_end_matches(" HTTP/1.1");
    requests.send(request.to_owned()).unwrap();

    let credentials = json!({"clientId": "machine", "clientSecret": CLIENT_SECRET});
    let secrets = json!([
        {"secretKey": "API_TOKEN", "secretValue": format!("{CANARY}\n")},
        {"secretKey": "PORT", "secretValue": "8080"},
        {"secretKey": "HIDDEN", "secretValue": "<hidden-by-infisical>", "secretValueHidden": true},
    ]);
    let (status, reply) = if serde_json::from_slice::<Json>(&body).ok() == Some(credentials) {
        (200, json!({"accessToken": TOKEN, "expiresIn": 7200}))
    } else if head.contains(&format!("Authorization: Bearer {TOKEN}")) {
        (200, json!({"secrets": secrets, "imports": []}))
    } else {
        (401, json!({"message": "Unauthorized"}))
    };
    write!(stream, "HTTP/1.1 {status} -\r\nConnection: close\r\n\r\n{reply}").unwrap();
}

fn listing(environment: &str, project: &str) -> String {
    format!(
        "GET /api/v3/secrets/raw?environment={environment}&secretPath=%2F&workspaceId={project}"
    )
}

fn project_of(server: &StandIn) -> Project {
    let mut project = project_with(&[
        "secrets: [{key: S, store: infisical, value: API_TOKEN}]",
        "variables:",
        "- {key: PORT, store: infisical, value: PORT, type: number}",
        "- {key: SIZE, store: infisical, value: ABSENT, default: small}",
    ]);
    project.write("scripts/a.sh", r#"printf %s "$PORT $SIZE $S" | tee "$BUILD_PATH/received""#);
    project.env("INFISICAL_ADDR", &server.address).env("INFISICAL_PROJECT_ID", "shop");
    project
}

#[test]
fn one_request_gives_every_value_exactly() {
    let server = StandIn::start();
    let mut project = project_of(&server);
    project.env("INFISICAL_TOKEN", TOKEN).ok("-v deploy --yes").hides_canary().never_says(TOKEN);
    assert_eq!(received(&project), format!("8080 small {CANARY}\n"));
    assert_eq!(server.requests(), [listing("prod", "shop")]);
    project.has_canary_only_in(&["/received"]);

    project.edit("environment.yaml", "API_TOKEN", "api_token");
    project.run("secrets check").exits(3).says("the store `infisical` has no `api_token`");
    project.edit("environment.yaml", "api_token", "HIDDEN");
    project.run("secrets check").exits(3).says("the store hides the value");
}

#[test]
fn a_machine_identity_logs_in_once() {
    let server = StandIn::start();
    let mut project = project_of(&server);
    project.env("INFISICAL_TOKEN", "").env("INFISICAL_CLIENT_ID", "machine");
    project.env("INFISICAL_CLIENT_SECRET", CLIENT_SECRET).ok("deploy --yes");
    assert_eq!(server.requests(), [LOGIN.to_owned(), listing("prod", "shop")]);

    project.env("INFISICAL_CLIENT_SECRET", "wrong");
    project.run("deploy --yes").exits(3).says("cannot log in").says("401");
    assert_eq!(server.requests(), [LOGIN]);
}

#[test]
fn an_integration_wins_over_the_environment_and_that_over_dotenv() {
    let (server, other_server) = (StandIn::start(), StandIn::start());
    let mut project = project_of(&server);
    project.write(".env", format!("INFISICAL_ENVIRONMENT=dev\nINFISICAL_TOKEN={TOKEN}"));
    project.ok("secrets check");
    project.env("INFISICAL_ENVIRONMENT", "a&b").ok("secrets check");
    assert_eq!(server.requests(), [listing("dev", "shop"), listing("a%26b", "shop")]);

    let endpoints = format!("endpoints: {{address: '{}/'}}", other_server.address);
    let configuration = "configuration: {project_id: blog, environment: staging}";
    write_integration(&project, &format!("type: infisical, {endpoints}, {configuration}"));
    project.ok("secrets check");
    assert_eq!(other_server.requests(), [listing("staging", "blog")]);
    assert_eq!(server.requests(), [""; 0]);
}

#[test]
fn nothing_is_asked_while_a_setting_is_missing_or_empty() {
    let server = StandIn::start();
    let mut project = project_of(&server);
    project.run("secrets check").exits(3).says("`INFISICAL_TOKEN`").says("`INFISICAL_CLIENT_ID`");
    project.env("INFISICAL_TOKEN", TOKEN).env("INFISICAL_PROJECT_ID", "");
    project.run("secrets check").exits(3).says("`INFISICAL_PROJECT_ID` is empty or not set");
    project.env("INFISICAL_PROJECT_ID", "shop").env("INFISICAL_ENVIRONMENT", "");
    project.run("secrets check").exits(3).says("`INFISICAL_ENVIRONMENT` is empty or not set");
    assert_eq!(server.requests(), [""; 0]);
}

#[test]
fn a_refused_token_is_an_error_even_where_there_is_a_default() {
    let server = StandIn::start();
    let mut project = project_of(&server);
    project.env("INFISICAL_TOKEN", "wrong");
    project.run("deploy --yes").exits(3).says("`SIZE` has no value from `infisical`").says("401");
}
