//! Loads both sides of an audit.

use std::sync::Arc;

use super::exports::{Exports, Keeper, read_exports};
use super::model_files::ModelFiles;
use super::point::Point;
use super::snapshots::{CatalogAt, Snapshots};
use super::stored_model::StoredModel;
use super::tables::Tables;
use super::workspace::Workspace;
use crate::core::audit::inputs::Inputs;
use crate::core::base::error::Result;
use crate::core::base::scope::Scope;
use crate::core::base::time::Time;
use crate::core::catalog::observe::{CompleteSources, Observer};
use crate::core::catalog::version::CatalogVersion;
use crate::core::catalog::{Catalog, Stamp};
use crate::core::estate::environment::require_right_environment;
use crate::core::history::Caveat;
use crate::core::lineage::views::ViewCache;
use crate::core::model::{ModelSource, ModelVersion};

/// Which model to hold against which catalog.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    pub scope: Scope,
    pub model: Option<Point>,
    pub catalog: Option<Point>,
    /// Audited in place of any snapshot.
    pub exports: Option<Exports>,
}

pub struct AuditData<'w> {
    pub model: StoredModel<'w>,
    pub model_version: ModelVersion,
    pub catalog: Catalog,
    pub catalog_version: CatalogVersion,
    /// What a model or a catalog of the past rests on.
    pub caveats: Vec<Caveat>,
    pub tables: Tables<'w>,
    pub scope: Scope,
    pub now: Time,
    is_present: bool,
    view_cache: Arc<ViewCache>,
}

impl<'w> AuditData<'w> {
    pub fn load(workspace: &'w Workspace<'_>, selection: &Selection) -> Result<Self> {
        let files = workspace.models().existing_at(selection.model.as_ref())?;
        let caveat = workspace.models().caveat_at(selection.model.as_ref())?;
        let mut data = Self::load_from(workspace, files, selection)?;
        data.caveats.extend(caveat);
        Ok(data)
    }

    pub fn load_from(
        workspace: &'w Workspace<'_>,
        files: ModelFiles<'w>,
        selection: &Selection,
    ) -> Result<Self> {
        let (snapshots, context, scope) =
            (workspace.snapshots(), &workspace.context, selection.scope.clone());
        let model = workspace.models().load(files, &scope)?;
        let model_version = workspace.models().version_of(&model.files)?;
        let mut tables = snapshots.tables();
        let CatalogAt { catalog, version, time, caveats } = match &selection.exports {
            Some(exports) => catalog_of_exports(&snapshots, exports, &tables),
            None => snapshots.catalog_at(selection.catalog.as_ref()),
        }?;
        tables.evidence_until = time;
        let is_present = time.is_none() && workspace.models().is_present(selection.model.as_ref())?;
        let data = Self {
            is_present,
            view_cache: Arc::default(),
            model,
            model_version,
            catalog,
            catalog_version: version,
            caveats,
            tables,
            scope,
            now: context.now_or(time),
        };
        data.inputs().require_matches()?;
        let named = data.scope.selectors().iter().filter_map(|selector| selector.exact()?.table());
        for id in named.filter(|id| data.model.excludes(id)) {
            let why = if data.model.policy().excludes(&id) {
                "`exclude` in purport.yaml covers it"
            } else {
                "it is named like a temporary table of dbt's, and has no type"
            };
            context.console.warn(&format!("{id} gets no findings: {why}"));
        }
        Ok(data)
    }

    pub fn inputs(&self) -> Inputs<'_> {
        let mut inputs = self.inputs_of(&self.model, &self.catalog, self.now);
        inputs.view_cache = self.view_cache.clone();
        inputs
    }

    /// For the same question, asked of another model and catalog.
    pub fn inputs_of<'a>(
        &'a self,
        model: &'a dyn ModelSource,
        catalog: &'a Catalog,
        now: Time,
    ) -> Inputs<'a> {
        let mut inputs = Inputs::new(model, catalog, &self.tables, &self.scope, now);
        inputs.is_present = self.is_present;
        inputs
    }
}

/// Fails unless each selector of `scope` matches something in today's model or catalog.
pub fn require_matches(workspace: &Workspace<'_>, scope: &Scope) -> Result<()> {
    AuditData::load(workspace, &Selection { scope: scope.clone(), ..Selection::default() }).map(drop)
}

/// The catalog that these files alone would make.
fn catalog_of_exports(
    snapshots: &Snapshots<'_>,
    exports: &Exports,
    tables: &Tables<'_>,
) -> Result<CatalogAt> {
    let Snapshots { context, policy, naming, .. } = *snapshots;
    let (mut catalog, none) = (Catalog::default(), Catalog::default());
    let has_maps = naming.environment.is_some() || !naming.sources.is_empty();
    let production = if has_maps { snapshots.production()? } else { Catalog::default() };
    for (export, order) in
        read_exports(context, policy, exports, &Keeper { blobs: &tables.blobs, raw: None })?
            .into_iter()
            .zip(0..)
    {
        let stamp = Stamp { at: context.now(), order, commit: None };
        let mut export =
            naming.with_sources(export, if naming.environment.is_some() { &none } else { &production })?;
        if naming.environment.is_some() {
            require_right_environment(&export, naming.environment, policy, &production)?;
        }
        let observer = Observer {
            policy,
            tables,
            in_model: &|_, _| None,
            complete: CompleteSources::new(),
            crawlers: std::mem::take(&mut export.crawlers),
            allow_removals: &[],
        };
        catalog.absorb(observer.observe(
            &naming.under_stored_names(export, &none).0,
            stamp,
            &none,
            &catalog,
        )?);
    }
    let catalog = naming.catalog_in_model(catalog)?;
    Ok(CatalogAt { version: CatalogVersion::of(None, &catalog), catalog, ..CatalogAt::default() })
}
