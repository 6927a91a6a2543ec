//! A release with all its inputs resolved, ready to be handed to Helm.

use cofferdam_sdk::{Command, Result, Value};

use crate::names::Id;
use crate::release::{self, Release};
use crate::{settings, values};

pub struct Target {
    pub id: Id,
    pub values: Value,
    /// The releases that the documents say it depends on.
    pub needs: Vec<Id>,
    chart: String,
    values_files: Vec<String>,
}

impl Target {
    /// Their charts must have been fetched.
    pub fn all(releases: &[Release]) -> Result<Vec<Self>> {
        let (ids, values_files) = (release::ids(releases)?, settings::values_files()?);
        let target = |(release, id): (&Release, &Id)| {
            Ok(Self {
                id: id.clone(),
                values: values::of(&release.module)?,
                needs: release.needs_among(releases, &ids),
                chart: release.chart.path()?,
                values_files: values_files.clone(),
            })
        };
        releases.iter().zip(&ids).map(target).collect()
    }

    pub fn fill(&self, command: Command) -> Command {
        with_chart(self.id.fill(command), &self.chart, &self.values_files, self.values.clone())
    }
}

pub fn with_chart(command: Command, chart: &str, files: &[String], values: Value) -> Command {
    command.fill("chart", chart).fill_each("values_file", files).data("values", values)
}
