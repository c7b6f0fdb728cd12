//! `lineage` and `impact`.

use std::collections::BTreeSet;

use super::output::{List, list, output, text, texts};
use super::shared::Unknown;
use crate::core::lineage::impact::{Dependence, Dependent, Dependents};
use crate::core::lineage::query_lineage::{ColumnLineage, Derivation};
use crate::core::lineage::views::View;
use crate::core::view::lineage::{Lineage, ListedView};

output! {
    /// `lineage`.
    LineageResult<'a>(it: &'a Lineage) {
        views: List<'a, ViewObject> = list(&it.views, |listed| ViewObject::of(listed, &listed.state.view)),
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
        affected: List<'a, DependentObject> = list(&it.affected, DependentObject::of),
        unknown: List<'a, Unknown> = list(&it.unknown, |(id, why)| Unknown::of(id, why)),
    }
    DependentObject(it: &Dependent) {
        subject: String = it.subject.to_string(),
        kind: &'static str = match it.how {
            Dependence::View => "view",
            Dependence::Column(_) => "column",
            Dependence::Reference => "reference",
        },
        via: String = it.via.to_string(),
        derivation: Option<&'static str> = if let Dependence::Column(how) = it.how { Some(how.word()) } else { None },
        depth: usize = it.depth,
        owner: Option<String> = text(it.owner.as_ref()),
    }
}
