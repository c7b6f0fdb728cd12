//! `fields` and `show`.

use serde_json::Value;

use super::audit::{Findings, ProofObject, findings};
use super::output::{List, list, output, text, texts};
use super::shared::Unknown;
use crate::core::base::owner::Owner;
use crate::core::base::subject::Subject;
use crate::core::base::time::Time;
use crate::core::catalog::Presence;
use crate::core::lineage::meaning::Inherited;
use crate::core::lineage::query_lineage::Derivation;
use crate::core::lineage::usage::UsageWindow;
use crate::core::lineage::views::Link;
use crate::core::rules::evidence::Values;
use crate::core::schema::attribute::{AttributeValues, object};
use crate::core::schema::field_guess::FieldGuess;
use crate::core::view::database::{DatabaseView, TableSummary};
use crate::core::view::fields::{FieldList, FieldRow};
use crate::core::view::table::{SubjectView, TableView};
use crate::render::wording;

output! {
    /// `fields`.
    Fields<'a>(it: &'a FieldList) {
        fields: List<'a, FieldObject<'a>> = list(it.rows(), |(subject, row)| FieldObject::of(subject, row)),
        unknown: List<'a, Unknown> = list(it.doubts(), |(id, why)| Unknown::of(id, why)),
        only_views: bool = it.follows_only_views,
        usage: Option<WindowObject> = it.window.as_ref().map(WindowObject::of),
    }
    FieldObject<'a>(subject: String, it: &'a FieldRow) {
        subject: String = subject,
        hive_type: &'a str = &it.hive_type,
        governed: bool = it.governed,
        defined: bool = it.defined,
        sensitivity: Option<&'a str> = it.meaning.declared.as_deref(),
        like: Vec<GuessObject<'a>> = it.guesses.iter().map(GuessObject::of).collect(),
        #[serde(flatten)]
        owner: Owned<'a> = Owned::of(it.meaning.owner.as_ref()),
        definition: Option<&'a str> = it.meaning.definition.as_ref().map(|it| it.value.as_str()),
        definition_from: Option<String> = it.meaning.definition.as_ref().map(wording::origin),
        #[serde(flatten)]
        effective: Sensitive<'a> = Sensitive::of(it.meaning.sensitivity.as_ref()),
        excluded: bool = it.excluded,
        queries: Option<u32> = it.queries,
    }
    WindowObject(it: &UsageWindow) {
        from: Time = it.from,
        until: Time = it.until,
        days: usize = it.days,
        workgroups: Vec<String> = texts(&it.workgroups),
    }
    GuessObject<'a>(it: &'a FieldGuess) {
        kind: &'static str = it.like.word(),
        guess: bool = it.is_guess,
        reason: &'a str = &it.reason,
    }
    Owned<'a>(owner: Option<&'a Owner>) {
        owner: Option<&'a str> = owner.map(|it| &**it),
        owner_from: Option<&'static str> = wording::owner_origin(owner),
    }
    Sensitive<'a>(level: Option<&'a Inherited>) {
        effective_sensitivity: Option<&'a str> = level.map(|it| it.value.as_str()),
        sensitivity_from: Option<String> = level.map(wording::origin),
    }
    /// `show` of a table or a field.
    Show<'a>(it: &'a SubjectView<'a>) {
        #[serde(flatten)]
        own: BothSides<'a> = BothSides::of(&it.table, it.subject, it.table.values_at(it.subject)),
        #[serde(flatten)]
        owner: Owned<'a> = Owned::of(it.owner()),
        last_seen: Option<Time> = it.table.last_seen,
        unknown_schema: Option<&'static str> = it.table.unknown_schema(),
        fields: List<'a, BothSides<'a>> = list(it.fields_inside(), |field| {
            BothSides::of(&it.table, &field.subject, it.table.values_at(&field.subject))
        }),
        referenced_by: Vec<String> = texts(it.referrers().iter().map(|referrer| referrer.field)),
        proofs: List<'a, ProofObject> = list(it.proofs(), ProofObject::of),
        computed_from: List<'a, LinkObject> = list(it.links_in(), LinkObject::of),
        read_by: List<'a, LinkObject> = list(it.links_out(), LinkObject::of),
        findings: Findings<'a> = findings(it.findings),
    }
    BothSides<'a>(table: &'a TableView<'a>, subject: &Subject, values: Values<AttributeValues>) {
        subject: String = subject.to_string(),
        /// These two have the keys of a type file.
        governed: Option<Value> = values.governed.map(object),
        observed: Option<Value> = values.observed.map(object),
        #[serde(flatten)]
        effective: Sensitive<'a> = Sensitive::of(table.meaning.sensitivity(subject)),
        definition: Option<&'a str> = table.meaning.definition(subject).map(|it| it.value.as_str())
            .or_else(|| table.dataset()?.meaning_at(subject)?.definition.as_deref()),
        definition_from: Option<String> = table.meaning.definition(subject).map(wording::origin),
    }
    LinkObject(it: Link) {
        from: String = it.from.to_string(),
        to: String = it.to.to_string(),
        derivation: Option<&'static str> = it.derivation.map(Derivation::word),
    }
    /// `show` of a database.
    ShowDatabase<'a>(it: &'a DatabaseView) {
        subject: String = it.name.to_string(),
        last_seen: Option<Time> = it.last_seen,
        tables: List<'a, TableObject<'a>> = list(&it.tables, TableObject::of),
        findings: Findings<'a> = findings(&it.findings),
    }
    TableObject<'a>(it: &'a TableSummary) {
        subject: String = it.id.to_string(),
        kind: Option<String> = text(it.kind),
        governed: bool = it.is_governed,
        excluded: bool = it.is_excluded,
        in_catalog: Option<bool> = (it.presence != Presence::Unseen).then_some(it.presence != Presence::Absent),
        #[serde(flatten)]
        owner: Owned<'a> = Owned::of(it.owner.as_ref()),
        #[serde(flatten)]
        effective: Sensitive<'a> = Sensitive::of(it.sensitivity.as_ref()),
        personal_fields: usize = it.personal_fields,
    }
}
