//! `lineage` and `impact`.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use serde_json::{Value, json};

use super::Each;
use super::document::{document, subjects};
use crate::core::lineage::impact::{Dependence, Dependent, Dependents};
use crate::core::lineage::query_lineage::{ColumnLineage, Derivation};
use crate::core::lineage::views::Link;
use crate::core::view::lineage::{Lineage, ListedView};
use crate::render::Out;

pub fn lineage(out: Out<'_>, lineage: &Lineage) -> io::Result<()> {
    let view = |ListedView { state, owner, columns }: &ListedView| {
        let column = |column: &ColumnLineage| {
            json!({
                "subject": state.view.column_subject(&column.name).to_string(),
                "sources": Vec::from_iter(column.sources.iter().map(|(source, _)| source.to_string())),
                "derivation": column.derivation().map(Derivation::word),
                "complete": column.is_complete,
            })
        };
        json!({
            "subject": state.view.id.to_string(),
            "owner": owner,
            "resolved": state.unknown.is_empty() && state.faults.is_empty(),
            "why": Some(itertools::join(state.faults.iter().map(ToString::to_string).chain(state.unknown.clone()), "; ")).filter(|why| !why.is_empty()),
            "broken": state.is_broken(),
            "tables": subjects(&Vec::from_iter(&state.view.lineage.tables)),
            "reads": subjects(&Vec::from_iter(state.view.links().into_iter().map(|link| link.from).collect::<BTreeSet<_>>())),
            "columns": Vec::from_iter(columns.iter().map(column)),
        })
    };
    document(out, BTreeMap::from([("views", Each(lineage.views.iter().map(view)))]))
}

pub fn impact(out: Out<'_>, dependents: &Dependents) -> io::Result<()> {
    let affected = |Dependent { subject, how, via, depth, owner }: &Dependent| {
        let (kind, derivation) = match how {
            Dependence::View => ("view", None),
            Dependence::Column(derivation) => ("column", Some(derivation.word())),
            Dependence::Reference => ("reference", None),
        };
        json!({"subject": subject.to_string(), "kind": kind, "via": via.to_string(), "derivation": derivation, "depth": depth, "owner": owner})
    };
    let unknown = dependents.unknown.iter().map(|(id, why)| json!({"subject": id.to_string(), "why": why}));
    let body = json!({
        "subject": dependents.subject.to_string(),
        "affected": Vec::from_iter(dependents.affected.iter().map(affected)),
        "unknown": Vec::from_iter(unknown),
    });
    document(out, body)
}

pub(super) fn links(links: &[Link]) -> Value {
    let link = |Link { from, to, derivation }: &Link| json!({"from": from.to_string(), "to": to.to_string(), "derivation": derivation.map(Derivation::word)});
    links.iter().map(link).collect()
}
