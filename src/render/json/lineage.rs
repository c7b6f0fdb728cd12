//! `lineage` and `impact`.

use std::collections::BTreeSet;

use super::output::{List, list, output, text, texts};
use super::shared::Unknown;
use crate::core::base::owner::Owner;
use crate::core::base::subject::Subject;
use crate::core::base::time::Time;
use crate::core::lineage::impact::{Dependence, Dependent, Dependents};
use crate::core::lineage::query_lineage::{ColumnLineage, Derivation, QueryLineage};
use crate::core::lineage::readers::ReachedConsumer;
use crate::core::lineage::recorded::Job;
use crate::core::lineage::usage::Usage;
use crate::core::lineage::views::View;
use crate::core::view::lineage::{Lineage, ListedView};

output! {
    /// `lineage`.
    LineageResult<'a>(it: &'a Lineage) {
        views: List<'a, ViewObject> = list(&it.views, |listed| ViewObject::of(listed, &listed.state.view)),
        tables: Vec<BuiltObject> = it.tables.iter().flat_map(built_objects).collect(),
    }
    /// One for each job that builds a table, and one with no job for a table that only its type says is derived.
    BuiltObject(view: &View, job: Option<&Job>, reads: Vec<String>, columns: Vec<ColumnObject>) {
        subject: String = view.id.to_string(),
        job: Option<String> = text(job.map(|it| &it.edges.job)),
        last_seen: Option<Time> = job.map(|it| it.last_seen),
        stale: bool = job.is_some_and(|it| it.is_stale),
        reads: Vec<String> = reads,
        columns: Vec<ColumnObject> = columns,
    }
    UsageObject(it: &Usage) {
        queries: usize = it.queries,
        failed: usize = it.failed,
        workgroups: Vec<String> = texts(&it.workgroups),
        from: Time = it.from,
        until: Time = it.until,
    }
    ViewObject(it: &ListedView, view: &View) {
        subject: String = view.id.to_string(),
        owner: Option<String> = text(it.owner.as_ref()),
        resolved: bool = it.state.why_unresolved().is_none(),
        why: Option<String> = it.state.why_unresolved(),
        broken: bool = it.state.is_broken(),
        tables: Vec<String> = texts(&view.lineage.tables),
        reads: Vec<String> = texts(BTreeSet::from_iter(view.links().into_iter().map(|link| link.from))),
        columns: Vec<ColumnObject> = it.columns.iter().map(|column| ColumnObject::of(view, column)).collect(),
    }
    ColumnObject(view: &View, it: &ColumnLineage) {
        subject: String = view.column_subject(&it.name).to_string(),
        sources: Vec<String> = texts(it.sources.iter().map(|(source, _)| source)),
        derivation: Option<&'static str> = it.derivation().map(Derivation::word),
        complete: bool = it.is_complete,
    }
    /// `impact`.
    ImpactResult<'a>(it: &'a Dependents) {
        subject: String = it.subject.to_string(),
        affected: Vec<DependentObject> = dependent_objects(it),
        only_views: bool = !it.follows_jobs,
        usage: Option<UsageObject> = it.usage.as_ref().map(UsageObject::of),
        unknown: List<'a, Unknown> = list(&it.unknown, |(id, why)| Unknown::of(id, why)),
    }
    DependentObject(subject: String, kind: &'static str, via: String, depth: usize, owner: Option<&Owner>) {
        subject: String = subject,
        kind: &'static str = kind,
        via: String = via,
        derivation: Option<&'static str> = None,
        depth: usize = depth,
        owner: Option<String> = text(owner),
    }
}

fn built_objects(ListedView { state, columns, .. }: &ListedView) -> Vec<BuiltObject> {
    let view = &*state.view;
    let object = |job: Option<&Job>, lineage: &QueryLineage| {
        let with_fields = BTreeSet::from_iter(lineage.reads.iter().filter_map(Subject::table));
        let tables = lineage.tables.difference(&with_fields).map(Subject::of_table);
        let reads = texts(BTreeSet::from_iter(lineage.reads.iter().cloned().chain(tables)));
        let selected =
            lineage.columns.iter().filter(|it| columns.iter().any(|column| column.name == it.name));
        BuiltObject::of(view, job, reads, selected.map(|column| ColumnObject::of(view, column)).collect())
    };
    match view.jobs.as_deref().unwrap_or_default() {
        [] => vec![object(None, &view.lineage)],
        // The table's own edges have those of `derived_from` too.
        [only] => vec![object(Some(only), &view.lineage)],
        several => several.iter().map(|job| object(Some(job), &job.edges.lineage())).collect(),
    }
}

/// Nearest first. A job stands before the table that it builds.
fn dependent_objects(all: &Dependents) -> Vec<DependentObject> {
    let mut objects = Vec::new();
    for Dependent { subject, how, via, depth, owner, jobs } in &all.affected {
        let object =
            |subject, kind| DependentObject::of(subject, kind, via.to_string(), *depth, owner.as_ref());
        objects.extend(jobs.iter().map(|job| object(job.edges.job.to_string(), "job")));
        let (kind, derivation) = match how {
            Dependence::View => ("view", None),
            Dependence::Table => ("table", None),
            Dependence::Column(how) => ("column", Some(how.word())),
            Dependence::Reference => ("reference", None),
        };
        objects.push(DependentObject { derivation, ..object(subject.to_string(), kind) });
    }
    for ReachedConsumer { job, reads, depth } in &all.consumers {
        let kind = if job.edges.is_exposure { "exposure" } else { "job" };
        objects.push(DependentObject::of(
            job.edges.job.to_string(),
            kind,
            reads.to_string(),
            *depth,
            job.edges.owner.as_ref(),
        ));
    }
    objects.sort_by_key(|it| it.depth);
    objects
}
