//! Where a team's ledger is, as `cofferdam.yaml` writes it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use cofferdam_model::{Diagnostic, Project};
use url::Url;

/// Each kind of bucket, with the options that its address may have.
const SCHEMES: [(&str, Service, &[&str]); 3] = [
    ("s3", Service::S3, &["region", "endpoint", "profile"]),
    ("gs", Service::Google, &[]),
    ("az", Service::Azure, &["account", "endpoint"]),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Service {
    S3,
    Google,
    Azure,
}

#[derive(Clone, Debug, PartialEq)]
pub struct BucketAddress {
    pub service: Service,
    pub bucket: String,
    pub prefix: String,
    pub options: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Address {
    Bucket(BucketAddress),
    Folder(PathBuf),
}

impl Address {
    /// `None` is the checkout's own ledger.
    pub fn parse(written: &str, project: &Project) -> Result<Option<Self>, Diagnostic> {
        let Some((scheme, _)) = written.split_once("://") else {
            let folder: PathBuf = project.root.join(written).components().collect();
            return match folder.strip_prefix(&project.root).ok().and_then(|it| it.to_str()) {
                Some(".cofferdam") => Ok(None),
                _ if written.starts_with('~') || project.root.starts_with(&folder) => {
                    Err(Diagnostic::error(format!("`{written}` cannot be the ledger's folder"))
                        .hint(
                            "give a folder of its own, by its full path or from the project's root",
                        ))
                }
                _ => Ok(Some(Self::Folder(folder))),
            };
        };
        let invalid = || {
            Diagnostic::error("this is not a ledger's address")
                .hint("write `s3://BUCKET/PREFIX`, `gs://BUCKET/PREFIX`, `az://CONTAINER/PREFIX` or a folder")
        };
        let (_, service, known) =
            SCHEMES.into_iter().find(|(it, ..)| *it == scheme).ok_or_else(invalid)?;
        let url = Url::parse(written).map_err(|_| invalid())?;
        let bucket =
            url.host_str().filter(|it| *it == url.authority()).ok_or_else(invalid)?.to_owned();
        let options = BTreeMap::from_iter(url.query_pairs().into_owned());
        if let Some(name) = options.keys().find(|name| !known.contains(&name.as_str())) {
            return Err(crate::unknown("option", name, known));
        }
        let prefix = url.path().trim_matches('/').to_owned();
        Ok(Some(Self::Bucket(BucketAddress { service, bucket, prefix, options })))
    }
}
