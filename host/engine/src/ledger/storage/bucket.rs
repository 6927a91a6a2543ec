//! A ledger in S3, Google Cloud Storage or Azure Blob Storage. The async runtime stays in here.

use std::io;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use cofferdam_exec::{Masker, find_program, is_credential, is_worth_hiding};
use cofferdam_model::Ambient;
use cofferdam_sandbox::Host;
use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::azure::MicrosoftAzureBuilder;
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{
    ClientOptions, Error, GetOptions, ObjectMeta, ObjectStore, PutMode, RetryConfig, UpdateVersion,
};
use tokio::runtime::Runtime;

use super::aws_login::ProfileLogin;
use super::{Expect, Object, Storage, Version, unusable};
use crate::ledger::address::{BucketAddress, Service};

const REQUESTS_AT_ONCE: usize = 64;
/// Short, so that a stalled request leaves time to renew a lease with another.
const TIMEOUT: Duration = Duration::from_secs(15);
const RETRIES: usize = 6;

pub struct Bucket {
    store: Box<dyn ObjectStore>,
    runtime: Runtime,
    name: String,
    masker: Arc<Masker>,
}

/// The variables with this prefix that the library knows as settings.
fn settings<'a, K: FromStr>(
    ambient: &'a Ambient,
    prefix: &'a str,
) -> impl Iterator<Item = (K, &'a str)> {
    let named =
        ambient.iter().filter(move |(name, value)| name.starts_with(prefix) && !value.is_empty());
    named.filter_map(|(name, value)| Some((name.to_lowercase().parse().ok()?, value)))
}

fn connect(address: &BucketAddress, host: &Arc<Host>) -> anyhow::Result<Box<dyn ObjectStore>> {
    let (ambient, option) = (&host.ambient, |name: &str| address.options.get(name));
    // Only an endpoint that the operator has written with `http://` is reached that way.
    let client = ClientOptions::new().with_timeout(TIMEOUT).with_allow_http(true);
    let retry =
        RetryConfig { max_retries: RETRIES, retry_timeout: TIMEOUT, ..RetryConfig::default() };
    Ok(match address.service {
        Service::S3 => {
            let mut s3 = AmazonS3Builder::new().with_client_options(client).with_retry(retry);
            let written = [
                (AmazonS3ConfigKey::Region, "region"),
                (AmazonS3ConfigKey::S3Endpoint, "endpoint"),
            ];
            let written =
                written.into_iter().filter_map(|(key, name)| Some((key, option(name)?.as_str())));
            for (key, value) in settings(ambient, "AWS_").chain(written) {
                s3 = s3.with_config(key, value);
            }
            if let Some(login) = ProfileLogin::if_needed(host, option("profile"))? {
                s3 = s3.with_credentials(Arc::new(login));
            }
            Box::new(s3.with_bucket_name(&address.bucket).build()?)
        }
        Service::Google => {
            let google =
                GoogleCloudStorageBuilder::new().with_client_options(client).with_retry(retry);
            let google = settings(ambient, "GOOGLE_")
                .fold(google, |it, (key, value)| it.with_config(key, value));
            Box::new(google.with_bucket_name(&address.bucket).build()?)
        }
        Service::Azure => {
            let has_program =
                find_program("az", ambient.get("PATH").unwrap_or_default(), "/".as_ref()).is_some();
            let mut azure =
                MicrosoftAzureBuilder::new().with_client_options(client).with_retry(retry);
            azure = azure.with_use_azure_cli(has_program).with_container_name(&address.bucket);
            let written = address.options.iter().filter_map(|(name, value)| {
                Some((name.replace("account", "account_name").parse().ok()?, value.as_str()))
            });
            for (key, value) in settings(ambient, "AZURE_").chain(written) {
                azure = azure.with_config(key, value);
            }
            Box::new(azure.build()?)
        }
    })
}

impl Bucket {
    pub fn open(address: &BucketAddress, name: &str, host: &Arc<Host>) -> io::Result<Self> {
        crate::http::choose_tls();
        for (variable, value) in host.ambient.iter() {
            let is_clouds = ["AWS_", "AZURE_", "GOOGLE_"].iter().any(|it| variable.starts_with(it));
            if is_clouds
                && is_credential(variable)
                && is_worth_hiding(value)
                && !value.starts_with('/')
            {
                host.masker.add(value);
            }
        }
        let store = connect(address, host).map_err(|error| unusable(name, format!("{error:#}")))?;
        let prefix = Path::from_url_path(&address.prefix).map_err(|error| unusable(name, error))?;
        Ok(Self {
            store: Box::new(PrefixStore::new(store, prefix)),
            runtime: tokio::runtime::Builder::new_multi_thread()
                .worker_threads(1)
                .enable_all()
                .build()?,
            name: name.to_owned(),
            masker: host.masker.clone(),
        })
    }

    /// The library's own message leaves out the innermost cause, such as a refused connection.
    fn failure(&self, error: Error) -> io::Error {
        let (error, mut text) = (anyhow::Error::from(error), String::new());
        for cause in [error.to_string(), error.root_cause().to_string()] {
            if !text.contains(&cause) {
                text = if text.is_empty() { cause } else { format!("{text}: {cause}") };
            }
        }
        unusable(&self.name, cofferdam_exec::printable(&self.masker.mask(&text)))
    }

    async fn fetch(&self, key: &str) -> object_store::Result<Option<Object>> {
        let found = match self.store.get_opts(&Path::parse(key)?, GetOptions::default()).await {
            Err(Error::NotFound { .. }) => return Ok(None),
            found => found?,
        };
        let ObjectMeta { e_tag: tag, version: generation, last_modified, .. } = found.meta.clone();
        let bytes = found.bytes().await?.into();
        Ok(Some(Object {
            bytes,
            version: Version { tag, generation },
            modified: last_modified.into(),
        }))
    }

    async fn send(
        &self,
        key: &str,
        bytes: &[u8],
        mode: PutMode,
    ) -> object_store::Result<Option<Version>> {
        match self.store.put_opts(&Path::parse(key)?, bytes.to_vec().into(), mode.into()).await {
            Ok(written) => Ok(Some(Version { tag: written.e_tag, generation: written.version })),
            // If a reply was lost, the next try has met our own write.
            Err(Error::Precondition { .. } | Error::AlreadyExists { .. }) => {
                Ok(self.fetch(key).await?.filter(|it| it.bytes == bytes).map(|it| it.version))
            }
            Err(error) => Err(error),
        }
    }
}

impl Storage for Bucket {
    fn get_all(&self, keys: &[String]) -> io::Result<Vec<Option<Object>>> {
        let all = stream::iter(keys).map(|key| self.fetch(key)).buffered(REQUESTS_AT_ONCE);
        self.runtime.block_on(all.try_collect()).map_err(|error| self.failure(error))
    }

    fn list(&self, folder: &str) -> io::Result<Vec<(String, Option<String>)>> {
        let folder = Path::parse(folder).map_err(|error| self.failure(error.into()))?;
        let all = async {
            self.store
                .list(Some(&folder))
                .map_ok(|it| (it.location.into(), it.e_tag))
                .try_collect()
                .await
        };
        let mut keys: Vec<_> = self.runtime.block_on(all).map_err(|error| self.failure(error))?;
        keys.sort();
        Ok(keys)
    }

    fn put(&self, key: &str, bytes: &[u8], expect: Expect) -> io::Result<Option<Version>> {
        let mode = match expect {
            Expect::Anything => PutMode::Overwrite,
            Expect::Nothing => PutMode::Create,
            Expect::Version(Version { tag, generation }) => {
                PutMode::Update(UpdateVersion { e_tag: tag.clone(), version: generation.clone() })
            }
        };
        self.runtime.block_on(self.send(key, bytes, mode)).map_err(|error| self.failure(error))
    }
}
