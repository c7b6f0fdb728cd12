//! `fields` and `show`.

use std::io;

use serde_json::{Value, json};

use super::Each;
use super::audit::findings;
use super::document::document;
use crate::core::base::subject::Subject;
use crate::core::catalog::Presence;
use crate::core::rules::evidence::Values;
use crate::core::schema::attribute::object;
use crate::core::view::database::{DatabaseView, TableSummary};
use crate::core::view::fields::{FieldList, FieldRow};
use crate::core::view::table::{SubjectView, TableView};
use crate::render::json::lineage::links;
use crate::render::{Out, wording};

pub fn fields(out: Out<'_>, list: &FieldList) -> io::Result<()> {
    let field = |(subject, row): (String, &FieldRow)| {
        let guesses = row
            .guesses
            .iter()
            .map(|it| json!({"kind": it.like.word(), "guess": it.is_guess, "reason": it.reason}));
        json!({
            "subject": subject,
            "hive_type": row.hive_type,
            "governed": row.governed,
            "defined": row.defined,
            "sensitivity": row.meaning.declared,
            "like": guesses.collect::<Vec<_>>(),
            "owner": row.meaning.owner,
            "owner_from": row.meaning.has_default_owner.then_some(wording::DEFAULTS),
            "definition": row.meaning.definition.as_ref().map(|it| &it.value),
            "definition_from": row.meaning.definition.as_ref().map(wording::origin),
            "effective_sensitivity": row.meaning.sensitivity.as_ref().map(|it| &it.value),
            "sensitivity_from": row.meaning.sensitivity.as_ref().map(wording::origin),
            "excluded": row.excluded,
        })
    };
    #[derive(serde::Serialize)]
    struct Body<F> {
        fields: F,
        unknown: Value,
    }
    let unknown = list.doubts().map(|(id, why)| json!({"subject": id.to_string(), "why": why})).collect();
    document(out, Body { fields: Each(list.rows().map(field)), unknown })
}

fn side_by_side(table: &TableView<'_>, subject: &Subject) -> Value {
    let Values { governed, observed } = table.values_at(subject);
    let (sensitivity, definition) = (table.meaning.sensitivity(subject), table.meaning.definition(subject));
    json!({
        "subject": subject.to_string(),
        "governed": governed.map(object),
        "observed": observed.map(object),
        "effective_sensitivity": sensitivity.map(|it| &it.value),
        "sensitivity_from": sensitivity.map(wording::origin),
        "definition": definition.map(|it| &it.value).or_else(|| table.dataset()?.meaning_at(subject)?.definition.as_ref()),
        "definition_from": definition.map(wording::origin),
    })
}

pub fn show(out: Out<'_>, view: &SubjectView<'_>) -> io::Result<()> {
    let table = &view.table;
    let mut body = side_by_side(table, view.subject);
    body["owner"] = json!(view.owner());
    body["owner_from"] = json!(view.has_default_owner().then_some(wording::DEFAULTS));
    body["last_seen"] = json!(table.last_seen);
    body["unknown_schema"] = json!(table.unknown_schema());
    body["fields"] = view.fields_inside().iter().map(|field| side_by_side(table, &field.subject)).collect();
    body["referenced_by"] = view.referrers().iter().map(|referrer| referrer.field.to_string()).collect();
    body["proofs"] = view.proofs().map(super::proofs::proof).collect();
    body["computed_from"] = links(&view.links_in());
    body["read_by"] = links(&view.links_out());
    body["findings"] = json!(findings(view.findings));
    document(out, body)
}

pub fn database(out: Out<'_>, view: &DatabaseView) -> io::Result<()> {
    let table = |table: &TableSummary| {
        json!({
            "subject": table.id.to_string(),
            "kind": table.kind.map(|kind| kind.to_string()),
            "governed": table.is_governed,
            "excluded": table.is_excluded,
            "in_catalog": (table.presence != Presence::Unseen).then_some(table.presence != Presence::Absent),
            "owner": table.owner,
            "owner_from": table.has_default_owner.then_some(wording::DEFAULTS),
            "effective_sensitivity": table.sensitivity.as_ref().map(|it| &it.value),
            "sensitivity_from": table.sensitivity.as_ref().map(wording::origin),
            "personal_fields": table.personal_fields,
        })
    };
    let body = json!({
        "subject": view.name.to_string(),
        "last_seen": view.last_seen,
        "tables": Vec::from_iter(view.tables.iter().map(table)),
        "findings": findings(&view.findings),
    });
    document(out, body)
}
