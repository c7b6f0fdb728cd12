//! `repair`: writes the requests that bring the catalog back to the model. It sends none.

mod export;
mod requests;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use rayon::prelude::*;
use serde_json::Value;

pub use self::export::ExportSource;
use self::export::{EXPORT_AGAIN, FreshExport};
use self::requests::{Destination, Requests, SCRIPT};
use crate::app::load::audit_data::{AuditData, Selection};
use crate::app::load::planned_lake::PlannedLake;
use crate::app::load::workspace::Workspace;
use crate::core::audit::crawlers::CrawlerFinder;
use crate::core::audit::inputs::Inputs;
use crate::core::audit::result::FindingLimits;
use crate::core::audit::totals::Filter;
use crate::core::audit::{audit_each, audit_lake};
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{Name, TableId};
use crate::core::base::scope::Scope;
use crate::core::base::subject::Subject;
use crate::core::catalog::diff::diff_tables;
use crate::core::catalog::{Catalog, Presence};
use crate::core::model::ModelSource;
use crate::core::model::source::Sources;
use crate::core::repair::outcome::{Repaired, RepairedTable};
use crate::core::repair::{Comments, Left, TableRepair, live_drift, repair_table};
use crate::core::rules::RuleFamily;
use crate::core::schema::edit::TableEdit;
use crate::files::PrivateFolder;
use crate::glue;

pub struct Repair {
    pub scope: Scope,
    pub export: ExportSource,
    pub output: PathBuf,
    pub comments: Comments,
}

pub fn repair(workspace: &Workspace<'_>, options: &Repair) -> Result<Repaired> {
    let (console, policy) = (workspace.context.console, &workspace.policy);
    let folder =
        PrivateFolder::open(&workspace.context.folder.join(&options.output), workspace.models().root().ok())?;
    let data = AuditData::load(workspace, &Selection::default())?;
    let mut lake = PlannedLake::over(workspace, &data);
    let export = FreshExport::read(workspace, &options.export, &mut lake)?;
    let filter =
        Filter { skips_unused_waivers: workspace.context.environment.is_some(), ..Filter::default() };
    let inputs = lake.inputs(&data, &options.scope);
    inputs.require_matches()?;
    let mut ids = BTreeSet::new();
    audit_each(&inputs, &filter, console, |finding| {
        ids.extend(
            finding.table().filter(|_| finding.rule.family == RuleFamily::Drift && finding.waived.is_none()),
        );
    })?;
    if options.comments != Comments::None {
        ids.extend(
            inputs
                .table_ids()
                .into_iter()
                .filter(|id| data.model.index().has(id) && !data.model.excludes(id)),
        );
    }
    // An environment is not where the profiles of `sources` lead.
    let sources = if policy.environment_on(workspace.snapshots().branch_name).is_some() {
        &Sources::new()
    } else {
        &policy.sources
    };
    let (requests, tables, left, unfit) = Default::default();
    let exported = lake.catalog.clone();
    let mut writer = Writer {
        data: &data,
        options,
        export: &export,
        sources,
        exported,
        lake,
        requests,
        tables,
        left,
        unfit,
    };
    writer.repair_all(Vec::from_iter(ids))?;
    let Writer { lake, exported, mut requests, tables, mut left, unfit, .. } = writer;
    Error::all(unfit)?;
    let (after, mut finder, mut crawlers) =
        (lake.inputs(&data, &data.scope), CrawlerFinder::default(), HashMap::new());
    for (table, to, is_undoing) in &tables {
        let crawler = after.pair(&table.id)?.observed.and_then(|it| it.facts.crawler.clone());
        let Some(name) = crawler.filter(|_| *is_undoing) else { continue };
        let before = Inputs::new(&data.model, &exported, &lake.tables, &options.scope, data.now);
        if !crawlers.contains_key(&(name.clone(), to))
            && let Some(found) = finder.find(&before, &table.id, &name)?
        {
            let file = requests.update_crawler(&found, to);
            crawlers.insert((name, to), (found, file));
        }
    }
    let mut crawlers = Vec::from_iter(crawlers.into_values());
    crawlers.sort_by(|a, b| a.1.cmp(&b.1));
    let afterwards = audit_lake(
        &after,
        &filter,
        FindingLimits { warnings: usize::MAX, notes: 0, waived: 0 },
        console,
        |_| true,
    )?;
    folder.write(&requests.into_files())?;
    left.sort_by(|a, b| a.subject.cmp(&b.subject));
    Ok(Repaired {
        folder: options.output.display().to_string(),
        script: SCRIPT,
        tables: tables.into_iter().map(|(table, ..)| table).collect(),
        left,
        crawlers,
        afterwards,
        policy: policy.clone(),
    })
}

struct Writer<'w> {
    data: &'w AuditData<'w>,
    options: &'w Repair,
    export: &'w FreshExport,
    sources: &'w Sources,
    /// The catalog before any repair.
    exported: Catalog,
    /// With the repairs so far.
    lake: PlannedLake<'w>,
    requests: Requests,
    /// Each with where its requests go, and whether they undo drift rather than only write comments.
    tables: Vec<(RepairedTable, Destination, bool)>,
    left: Vec<Left>,
    /// Why the export must not be used.
    unfit: Vec<Error>,
}

fn name_in_glue(table: &Value, id: &TableId) -> TableId {
    let name = |key: &str, otherwise: &Name| table[key].as_str().map_or_else(|| otherwise.clone(), Name::new);
    TableId::new(&name("DatabaseName", &id.database), &name("Name", &id.table))
}

impl Writer<'_> {
    /// A view whose query needs another repair first is tried again after that.
    fn repair_all(&mut self, mut ids: Vec<TableId>) -> Result<()> {
        while !ids.is_empty() {
            let inputs = self.lake.inputs(self.data, &self.options.scope);
            let (export, comments) = (self.export, self.options.comments);
            let repairs =
                ids.par_iter().map(|id| choose(&inputs, export, id, comments)).collect::<Result<Vec<_>>>()?;
            let is_last = repairs.iter().all(|repair| repair.edits.is_empty());
            ids.clear();
            for repair in repairs {
                if repair.waits_for_others && !is_last {
                    ids.push(repair.id);
                } else {
                    self.write(repair)?;
                }
            }
        }
        Ok(())
    }

    fn write(&mut self, repair: TableRepair) -> Result<()> {
        let (id, lists) = (&repair.id, &self.lake.policy.parameters);
        self.left.extend(repair.left.iter().cloned());
        let Some((mut object, source)) = self.export.table(id).filter(|_| !repair.edits.is_empty()) else {
            return Ok(());
        };
        let (to, is_by_athena) =
            (Destination::of(&object, source, self.sources), !repair.statements.is_empty());
        if let Some(why) = glue::why_unfit_for_request(&object) {
            self.unfit.push(Error::new(format!("the export of {id} {why}")).next(EXPORT_AGAIN));
            return Ok(());
        }
        glue::apply_edits(&mut object, &repair.edits, lists);
        if object["DatabaseName"].is_null() {
            object["DatabaseName"] =
                self.exported.databases[&id.database].name_in_glue(&id.database).as_str().into();
        }
        let request = if is_by_athena { Ok(Value::Null) } else { glue::update_request(&object) };
        self.lake.put(id, &object)?;
        let changes = diff_tables(
            &self.exported,
            &self.lake.catalog,
            std::slice::from_ref(id),
            &self.lake.tables,
            lists,
        )?;
        let request = match (request, self.why_it_would_fail(&repair, changes.is_empty())?) {
            (Ok(request), None) => request,
            (Err(why), _) | (_, Some(why)) => {
                self.lake.catalog.plan_table(id, self.exported.content(id), false);
                self.left.extend(repair.undone.iter().map(|change| Left::of(change, &why)));
                self.left.extend(repair.undone.is_empty().then(|| Left {
                    subject: Subject::of_table(id),
                    what: "comments".to_owned(),
                    why,
                }));
                return Ok(());
            }
        };
        let own = name_in_glue(&object, id);
        let of_view = repair.edits.iter().find_map(|edit| {
            if let TableEdit::Query { default_database, .. } = edit { Some(default_database) } else { None }
        });
        let files = match is_by_athena {
            true => Vec::from_iter(repair.statements.iter().map(|it| {
                self.requests.run_statement(id, it.clone(), of_view.unwrap_or(&own.database), &to)
            })),
            false => vec![self.requests.update_table(id, &request, &to)],
        };
        let table = RepairedTable { id: id.clone(), files, changes, is_by_athena, cautions: repair.cautions };
        self.tables.push((table, to, !repair.undone.is_empty()));
        Ok(())
    }

    /// Reads the patched table back, so that nothing is sent that would leave its drift standing.
    fn why_it_would_fail(&self, repair: &TableRepair, is_unchanged: bool) -> Result<Option<String>> {
        let standing = self.lake.inputs(self.data, &self.options.scope).pair(&repair.id)?.drift();
        let mut by_subject = HashMap::<_, Vec<_>>::new();
        standing.iter().for_each(|change| by_subject.entry(&change.subject).or_default().push(&change.what));
        let stands = repair
            .undone
            .iter()
            .any(|change| by_subject.get(&change.subject).is_some_and(|all| all.contains(&&change.what)));
        Ok((stands || is_unchanged).then(|| {
            "the table keeps this outside the members of Glue's entry that a request can change".to_owned()
        }))
    }
}

fn choose(
    inputs: &Inputs<'_>,
    export: &FreshExport,
    id: &TableId,
    comments: Comments,
) -> Result<TableRepair> {
    let table = inputs.load(id)?;
    if let Some((object, _)) = export.table(id) {
        let in_glue =
            TableId::new(&inputs.catalog.databases[&id.database].name_in_glue(&id.database), &id.table);
        return repair_table(inputs, &table, &name_in_glue(&object, &in_glue), comments);
    }
    let why = match table.own.presence {
        Presence::Absent => "a snapshot lacks what it takes to create a table; deploy it again",
        _ => "the export does not have this table",
    };
    let left = live_drift(inputs, &table).iter().map(|change| Left::of(change, why)).collect();
    Ok(TableRepair { id: id.clone(), left, ..TableRepair::default() })
}
