//! What it takes to write a right query on a table.

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::page::Answer;
use crate::core::base::name::{Name, TableId};
use crate::core::base::severity::Severity;
use crate::core::base::subject::Subject;
use crate::core::catalog::{Catalog, Presence};
use crate::core::proof::state::Proof;
use crate::core::rules::finding::Finding;
use crate::core::schema::dataset::Claims;
use crate::core::view::database::DatabaseView;
use crate::core::view::field::{Agreement, Field};
use crate::core::view::table::{CheckStatus, SubjectView};
use crate::render::wording;

pub(super) fn finding(finding: &Finding) -> Value {
    let details = wording::details(finding).into_iter().map(|(label, text)| format!("{label}: {text}"));
    json!({
        "rule": finding.rule.id,
        "severity": finding.severity.word(),
        "subject": finding.subject.to_string(),
        "message": finding.message,
        "details": Vec::from_iter(details),
        "owner": finding.owner.as_deref(),
        "waived": finding.waived,
    })
}

/// The table as a query must name it.
fn sql_name(id: &TableId, catalog: &Catalog) -> String {
    let database = catalog.databases.get(&id.database);
    let name = database.map_or_else(|| id.database.clone(), |it| it.name_in_glue(&id.database));
    let other_catalog = database.and_then(|it| it.origin.catalog_name()).map(|it| Name::new(it).in_sql());
    itertools::join(other_catalog.into_iter().chain([name.in_sql(), id.table.in_sql()]), ".")
}

/// The state of each claim, and the time of its evidence.
fn proofs<'p>(all: impl Iterator<Item = &'p Proof>) -> Value {
    let state = |proof: &Proof| json!({"state": proof.state.word(), "as_of": proof.evidence.map(|it| it.at)});
    Value::from(Map::from_iter(all.map(|proof| (proof.claim.attribute().key().to_owned(), state(proof)))))
}

fn field(field: &Field<'_>, claims: &[&Proof]) -> Value {
    let differs = matches!(field.agreement, Agreement::Differs | Agreement::Absent);
    json!({
        "name": field.subject.field().to_string(),
        "type": field.observed_type.as_ref().or(field.hive_type.as_ref()),
        "drifted_from": field.hive_type.as_ref().filter(|_| field.agreement == Agreement::Differs),
        "not_in_catalog": (differs && field.observed_type.is_none()).then_some(true),
        "partition_key": field.partition_position.map(|_| true),
        "definition": field.claims.definition.as_ref().or(field.inherited_definition.map(|it| &it.value)),
        "comment": field.observed_description.or(field.description),
        "required": field.claims.required,
        "allowed_values": field.claims.allowed_values,
        "sensitivity": field.sensitivity.map(|it| &it.value),
        "tags": field.tags(),
        "deprecated": field.claims.deprecated,
        "unconfirmed": field.claims.unconfirmed,
        "proofs": proofs(claims.iter().copied()),
    })
}

pub fn describe(view: &SubjectView<'_>, catalog: &Catalog) -> Answer {
    let (table, own) = (&view.table, Subject::of_table(view.table.id));
    let (claims, observed) =
        (table.dataset().map_or(Claims::none(), |it| &it.meaning), table.observed.map(|it| &it.dataset));
    let caution = match table.status {
        _ if table.presence == Presence::Absent => Some("The catalog does not have this table."),
        CheckStatus::NoSnapshot | CheckStatus::Unseen => {
            Some("No snapshot has seen this table, so these are the model's names and types.")
        }
        CheckStatus::Unreadable => Some("The catalog does not show its columns, so these are the model's."),
        CheckStatus::Held(_) | CheckStatus::Stale(_) => {
            Some("The table was last seen long ago, and may have changed.")
        }
        CheckStatus::Excluded => Some("The team has excluded this table from its audits."),
        CheckStatus::Fresh(_) => table.governed.is_none().then_some("Nobody governs this table."),
    };
    let by_subject = view.table.proofs.claims.iter().into_group_map_by(|proof| &proof.claim.subject);
    let proofs_of = |subject: &Subject| by_subject.get(subject).map_or(&[][..], Vec::as_slice);
    let head = json!({
        "table": table.id.to_string(),
        "sql_name": sql_name(table.id, catalog),
        "source": catalog.databases.get(&table.id.database).and_then(|it| it.origin.source.as_ref()),
        "kind": observed.or(table.dataset()).and_then(|it| it.kind).map(|it| it.word()),
        "table_format": observed.and_then(|it| it.table_format).map(|it| it.word()),
        "as_of": table.last_seen,
        "caution": caution,
        "definition": claims.definition.as_ref().or(table.meaning.definition(&own).map(|it| &it.value)),
        "comment": observed.and_then(|it| it.description.as_ref()),
        "owner": view.owner().map(|it| &**it),
        "sensitivity": table.highest_level(&table.personal_fields()).or(table.meaning.sensitivity(&own).map(|it| &it.value)),
        "tags": table.tags(),
        "deprecated": claims.deprecated,
        "primary_key": table.key,
        "partition_keys": observed.or(table.dataset()).and_then(|it| it.partition_keys.as_ref()),
        "proofs": proofs(proofs_of(&own).iter().copied()),
        "view_sql": observed.and_then(|it| it.view_sql.as_ref()),
    });
    let fields = Vec::from_iter(
        table.rows().into_iter().map(|row| row.field).filter(|it| it.subject.is_within(view.subject)),
    );
    let join = |from: &Subject, to: &Subject, other: &Subject| json!({"from": from.to_string(), "to": to.to_string(), "sql_name": other.table().map(|id| sql_name(&id, catalog))});
    let joins =
        fields.iter().filter_map(|it| it.claims.references.as_ref().map(|to| join(&it.subject, to, to)));
    Answer::new(head)
        .list("findings", view.findings.iter().filter(|it| it.severity > Severity::Info).map(finding))
        .list("joins", joins)
        .list("fields", fields.iter().map(|it| field(it, proofs_of(&it.subject))))
        .list("referenced_by", view.referrers().into_iter().map(|it| join(it.field, it.target, it.field)))
}

pub fn describe_database(view: &DatabaseView) -> Answer {
    let tables = view.tables.iter().map(|it| {
        json!({
            "table": it.id.to_string(),
            "kind": it.kind.map(|kind| kind.word()),
            "owner": it.owner.as_deref(),
            "governed": it.is_governed,
            "excluded": it.is_excluded.then_some(true),
            "not_in_catalog": (it.presence == Presence::Absent).then_some(true),
        })
    });
    Answer::new(json!({"database": view.name, "as_of": view.last_seen})).list("tables", tables)
}
