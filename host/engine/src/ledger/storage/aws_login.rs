//! Logs in to S3 with a profile. `object_store` reads none, so the `aws` program is asked.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{anyhow, ensure};
use cofferdam_model::Invocation;
use cofferdam_sandbox::Host;
use jiff::{SignedDuration, Timestamp};
use object_store::CredentialProvider;
use object_store::aws::AwsCredential;
use parking_lot::Mutex;
use serde::Deserialize;

use crate::stores::own_program;

/// With any of these set, the library logs in by itself.
const OWN_LOGINS: [&str; 4] = [
    "AWS_ACCESS_KEY_ID",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
];
const PROFILE_SETTINGS: [&str; 3] =
    ["AWS_PROFILE", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"];
const RENEWED_BEFORE: SignedDuration = SignedDuration::from_mins(2);

pub struct ProfileLogin {
    host: Arc<Host>,
    profile: Option<String>,
    /// With when it ends.
    last: Mutex<Option<(Arc<AwsCredential>, Timestamp)>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Exported {
    access_key_id: String,
    secret_access_key: String,
    session_token: Option<String>,
    expiration: Option<String>,
}

impl ProfileLogin {
    /// `None` leaves it to the environment, or else to the machine's own role.
    pub fn if_needed(host: &Arc<Host>, profile: Option<&String>) -> anyhow::Result<Option<Self>> {
        let is_set = |name: &&str| host.ambient.get(name).is_some_and(|it| !it.is_empty());
        if profile.is_none() && OWN_LOGINS.iter().any(is_set) {
            return Ok(None);
        }
        let folder = host.ambient.path("HOME").map(|home| home.join(".aws"));
        let has_files =
            folder.is_some_and(|it| it.join("config").exists() || it.join("credentials").exists());
        if profile.is_some() || has_files || PROFILE_SETTINGS.iter().any(is_set) {
            return Ok(Some(Self {
                host: host.clone(),
                profile: profile.cloned(),
                last: Mutex::default(),
            }));
        }
        let has_role = !host
            .ambient
            .get("AWS_EC2_METADATA_DISABLED")
            .is_some_and(|it| it.eq_ignore_ascii_case("true"));
        ensure!(
            has_role,
            "there is no login for it: set `AWS_PROFILE`, or `AWS_ACCESS_KEY_ID` and its secret"
        );
        Ok(None)
    }

    fn export(&self) -> anyhow::Result<(Arc<AwsCredential>, Timestamp)> {
        let mut args =
            ["configure", "export-credentials", "--format=process"].map(str::to_owned).to_vec();
        args.extend(self.profile.iter().map(|name| format!("--profile={name}")));
        let call = Invocation {
            program: "aws".into(),
            args,
            stdin: None,
            timeout: Duration::from_secs(60),
        };
        let ended = own_program::run(&self.host, call, &self.host.ambient.iter().collect());
        let ended = ended.map_err(|it| {
            anyhow!("a profile needs version 2 of the `aws` program: {}", it.message)
        })?;
        let printed = ended
            .printed()
            .map_err(|it| anyhow!("{}; {}", it.message, it.hint.unwrap_or_default()))?;
        let Exported {
            access_key_id: key_id,
            secret_access_key: secret_key,
            session_token: token,
            expiration,
        } = serde_json::from_str(printed.expose())
            .map_err(|_| anyhow!("`aws` printed no credentials"))?;
        token.iter().chain([&secret_key]).for_each(|secret| self.host.masker.add(secret));
        let end = expiration.map_or(Ok(Timestamp::MAX), |it| it.parse())?;
        Ok((AwsCredential { key_id, secret_key, token }.into(), end))
    }
}

impl fmt::Debug for ProfileLogin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ProfileLogin").finish_non_exhaustive()
    }
}

#[async_trait::async_trait]
impl CredentialProvider for ProfileLogin {
    type Credential = AwsCredential;

    /// It blocks only the thread that waits for the request.
    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        let mut last = self.last.lock();
        let current =
            last.take().filter(|(_, end)| Timestamp::now().duration_until(*end) > RENEWED_BEFORE);
        let login = current.map_or_else(|| self.export(), Ok);
        let login = login
            .map_err(|error| object_store::Error::Generic { store: "S3", source: error.into() })?;
        Ok(last.insert(login).0.clone())
    }
}
