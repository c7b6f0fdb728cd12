//! Reads plans, each told by its content, and lays them over the snapshot.

mod dbt;
mod overlay;
mod terraform;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;

pub use self::overlay::Plans;
use self::overlay::WHAT_TO_GIVE;
use super::audit_data::AuditData;
use super::dbt_manifest::with_manifests_of_targets;
use super::exports::label_of_folder;
use super::planned_lake::PlannedLake;
use super::workspace::Workspace;
use crate::core::base::encoding::decode;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::Name;
use crate::core::model::source::Label;
use crate::files::{self, InputKind};
use crate::glue;

const PLANS: InputKind = InputKind { extensions: &["json", "yaml", "yml"], if_empty: WHAT_TO_GIVE };

pub struct PlanFiles {
    pub paths: Vec<PathBuf>,
    /// For a `TableInput` that names none.
    pub database: Option<Name>,
    pub source: Option<Label>,
}

pub fn read_plans<'w>(
    workspace: &'w Workspace<'w>,
    data: &'w AuditData<'w>,
    given: &PlanFiles,
) -> Result<Plans<'w>> {
    let (folder, sources) = (&workspace.context.folder, &workspace.policy.sources);
    if let Some(label) = &given.source {
        data.catalog.require_source(label)?;
    }
    let (rebuilt, not_checked, open) = Default::default();
    let lake = PlannedLake::over(workspace, data);
    let mut plans = Plans { lake, before: data.catalog.clone(), rebuilt, not_checked, open, workspace, data };
    let mut projects = Vec::new();
    for path in files::expand_inputs(folder, &with_manifests_of_targets(folder, &given.paths), &PLANS)? {
        let listed = label_of_folder(folder, &path, sources).filter(|label| sources.contains_key(label));
        let (source, (name, text)) = (given.source.clone().or(listed), read_text(folder, &path)?);
        let first =
            serde_json::Deserializer::from_str(&text).into_iter::<HashMap<String, IgnoredAny>>().next();
        let members = first.and_then(Result::ok).unwrap_or_default();
        let has = |member| members.contains_key(member);
        if has("resource_changes") || has("planned_values") {
            plans.add_terraform(&text, source.as_ref()).map_err(|error| error.at(&name))?;
        } else if has("format_version") || has("terraform_version") || has("@level") {
            return Err(Error::new("it is Terraform's state or log, not a plan").at(name).next(WHAT_TO_GIVE));
        } else if has("metadata") {
            projects.push((plans.dbt_project(&text).map_err(|error| error.at(&name))?, source));
        } else {
            plans
                .add_tables(&name, &text, given.database.clone(), source.as_ref())
                .map_err(|error| error.instead_of_next_step(glue::USE_GET_TABLES, WHAT_TO_GIVE))?;
        }
    }
    // Models are built from the tables that the other plans leave.
    for (project, source) in projects {
        plans.add_dbt_project(&project, source.as_ref())?;
    }
    Ok(plans)
}

fn read_text(folder: &Path, path: &Path) -> Result<(String, String)> {
    let (name, bytes) = files::read_input(folder, path)?;
    let refusal = |cause: &str| Error::new(cause).at(&name).next(WHAT_TO_GIVE);
    if bytes.starts_with(b"PK\x03\x04") {
        return Err(refusal("it is an archive, as the file of `terraform plan -out` is"));
    }
    let text = decode(bytes).map_err(|error| error.at(&name))?.0;
    if text.trim().is_empty() { Err(refusal("it is empty")) } else { Ok((name, text)) }
}
