//! The fresh export that a repair patches.

use std::collections::HashMap;

use serde_json::Value;

use crate::app::load::aws_export::export_from_aws;
use crate::app::load::aws_sources::AwsOptions;
use crate::app::load::exports::{Exports, Keeper, RawTables, read_exports};
use crate::app::load::old_export::require_not_older;
use crate::app::load::planned_lake::PlannedLake;
use crate::app::load::workspace::Workspace;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{ObjectId, TableId};
use crate::core::catalog::observe::Observer;
use crate::core::catalog::{Catalog, Stamp};
use crate::core::estate::environment::require_right_environment;
use crate::core::estate::naming::Naming;
use crate::core::model::source::Label;

pub const EXPORT_AGAIN: &str =
    "export it again with `aws glue get-tables`, and give that as it is, or pass --aws";

pub enum ExportSource {
    Files(Exports),
    Aws(AwsOptions),
}

pub struct FreshExport {
    /// What it shows, under the model's names.
    seen: Catalog,
    raw: HashMap<ObjectId, Vec<(Option<Label>, String)>>,
}

impl FreshExport {
    /// Lays the export over the lake's snapshot, as an import would.
    pub fn read(
        workspace: &Workspace<'_>,
        source: &ExportSource,
        lake: &mut PlannedLake<'_>,
    ) -> Result<Self> {
        let (snapshots, policy, raw) = (workspace.snapshots(), &workspace.policy, RawTables::default());
        let keeper = Keeper { blobs: &lake.tables.blobs, raw: Some(&raw) };
        let export = match source {
            ExportSource::Files(exports) => read_exports(snapshots.context, policy, exports, &keeper)?.pop(),
            ExportSource::Aws(options) => {
                let exported = export_from_aws(&snapshots, options, &keeper)?;
                exported.failures.map_err(|error| {
                    Error::new(error.problems()[0].to_string())
                        .next("mend that, or repair one source with --source")
                })?;
                Some(exported.export)
            }
        };
        let export = export
            .filter(|it| it.at.is_none())
            .ok_or_else(|| Error::new("these are past versions of a table").next(EXPORT_AGAIN))?;
        let (naming, branch) = (snapshots.naming, snapshots.branch()?.with_naming(Naming::default()));
        let known = branch.catalog()?;
        let mut export = naming.with_sources(export, &known)?;
        if naming.environment.is_some() {
            require_right_environment(&export, naming.environment, policy, &snapshots.production()?)?;
        }
        let crawlers = std::mem::take(&mut export.crawlers);
        let (sightings, complete) = naming.under_stored_names(export, &known);
        let all_snapshots = || Ok(branch.timeline()?.snapshots().iter().rev().map(|it| it.commit).collect());
        require_not_older(&branch, all_snapshots, &sightings, &known, EXPORT_AGAIN)?;
        let at = known.newest().map(|it| it.at).into_iter().fold(snapshots.context.now(), Ord::max);
        let observer = Observer {
            policy,
            tables: &lake.tables,
            in_model: &|_, _| None,
            complete,
            crawlers,
            allow_removals: &[],
        };
        let seen = naming.catalog_in_model(observer.observe(
            &sightings,
            Stamp { at, order: i64::MAX, commit: None },
            &known,
            &known,
        )?)?;
        lake.catalog.absorb(seen.clone());
        Ok(Self { seen, raw: raw.into_inner() })
    }

    /// The table as Glue gave it, and the source that it is from.
    pub fn table(&self, id: &TableId) -> Option<(Value, Option<&Label>)> {
        let (copies, source) =
            (self.raw.get(&self.seen.content(id)?)?, &self.seen.databases[&id.database].origin.source);
        let (label, text) = copies.iter().rfind(|(label, _)| label == source).or(copies.last())?;
        Some((serde_json::from_str(text).ok()?, source.as_ref().or(label.as_ref())))
    }
}
