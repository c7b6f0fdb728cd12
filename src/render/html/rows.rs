//! Findings and tables as rows of numbers. `script/data.js` reads them back, place by place.

use compact_str::format_compact;
use serde_json::{Value, json};

use super::block::Texts;
use crate::core::base::subject::Subject;
use crate::core::base::time::to_minute;
use crate::core::base::words::{count, joined};
use crate::core::catalog::Presence;
use crate::core::lineage::meaning::Inherited;
use crate::core::proof::state::Proof;
use crate::core::rules::RuleFamily;
use crate::core::rules::finding::Finding;
use crate::core::rules::since::{Cause, Since};
use crate::core::schema::attribute::Attribute;
use crate::core::schema::attribute_value::AttributeValue;
use crate::core::schema::dataset::Dataset;
use crate::core::view::field::Agreement;
use crate::core::view::report::graph::{Edge, Reading};
use crate::core::view::report::{Reordering, ReportTable, TimelineChange};
use crate::core::view::table::{FieldInList, TableView};
use crate::render::wording;

/// The table and the field's path apart, so that the script never parses a subject.
fn place(subject: &Subject, texts: &mut Texts) -> [usize; 2] {
    let field = subject.column().map(|_| subject.field().to_string());
    [texts.maybe(subject.table().map(|id| id.to_string())), texts.maybe(field)]
}

/// A reference that was never seen sound may be much younger than its table.
fn since(since: &Since, family: RuleFamily) -> String {
    match (since.first_seen, &since.cause) {
        (Some(first), Cause::Snapshot { .. })
            if family != RuleFamily::Drift && since.last_clean.is_none() =>
        {
            to_minute(first)
        }
        _ => wording::since(since),
    }
}

pub fn finding(finding: &Finding, texts: &mut Texts) -> Value {
    let context = finding.context();
    let breaks = context.breaks.iter().map(|breakage| {
        let other_end = breakage.subject().map_or([0, 0], |subject| place(&subject, texts));
        json!([texts.of(wording::breakage(breakage)), other_end])
    });
    let breaks: Value = breaks.collect();
    let family = finding.rule.family;
    let (values, has_sides) = (finding.brief_values(), finding.shows_values());
    let subject = finding.lake_subject();
    json!([
        texts.of(finding.rule.id),
        texts.of(if finding.waived.is_some() { "waived" } else { finding.severity.word() }),
        texts.maybe(subject.and_then(Subject::database).map(ToString::to_string)),
        match subject {
            Some(subject) => place(subject, texts),
            None => [0, texts.of(finding.subject.to_string())],
        },
        texts.of(&finding.message),
        texts.maybe(values.governed.filter(|_| has_sides)),
        texts.maybe(values.observed.filter(|_| has_sides)),
        texts.maybe(finding.owner.as_ref()),
        texts.maybe(finding.place.as_ref().map(ToString::to_string)),
        texts.maybe(context.since.as_ref().map(|known| since(known, family))),
        texts.maybe(context.hint.as_ref()),
        texts.maybe(finding.waived.as_deref().map(str::trim)),
        breaks,
        texts.maybe(
            Some(joined(context.causes.iter().map(wording::cause))).filter(|causes| !causes.is_empty())
        ),
        texts.maybe(wording::waiver(finding)),
        finding.affected_owners().into_iter().map(|owner| texts.of(owner)).collect::<Value>(),
    ])
}

/// An inherited value is followed by where it comes from, under a key such as `owner_from`.
fn notes(
    notes: &[(Attribute, AttributeValue)],
    inherited: &[(Attribute, Inherited)],
    descriptions: [Option<&str>; 2],
    texts: &mut Texts,
) -> Vec<Value> {
    let shown = |key: Attribute, value: &AttributeValue| match value.as_list() {
        _ if key == Attribute::Required => {
            Some(if value.to_json() == true { "required" } else { "optional" }.into())
        }
        Some([_, ..]) => Some(value.shown()?.strip_prefix('[')?.strip_suffix(']')?.to_owned()),
        _ => value.shown(),
    };
    let mut pairs = Vec::from_iter(
        notes.iter().map(|(key, value)| json!([texts.of(key.key()), texts.maybe(shown(*key, value))])),
    );
    for (key, value) in inherited {
        pairs.push(json!([texts.of(key.key()), texts.of(value.value.trim())]));
        pairs.push(json!([texts.of(format!("{key}_from")), texts.of(wording::origin(value))]));
    }
    if let [Some(governed), Some(observed)] = descriptions
        && !Attribute::Description.same_text(governed, observed)
    {
        pairs.push(json!([texts.of("description_in_the_catalog"), texts.of(observed.trim())]));
    }
    pairs
}

/// A note of how many recorded queries have read it, if any has.
fn reads(subject: &Subject, table: &ReportTable<'_>, texts: &mut Texts) -> Option<Value> {
    let queries = table.usage.map(|log| log.queries(subject)).filter(|queries| *queries > 0)?;
    Some(json!([texts.of("reads"), texts.of(count(queries, "query"))]))
}

fn field(
    FieldInList { field, depth, path }: &FieldInList<'_, '_>,
    table: &ReportTable<'_>,
    texts: &mut Texts,
) -> Value {
    let mut row = vec![
        json!(texts.of(format_compact!("{path}"))),
        json!(depth),
        json!(texts.maybe(field.outlines.governed.as_ref())),
        json!(texts.maybe(field.outlines.observed.as_ref())),
        json!(texts.of(match (field.agreement, table.reordered.get(&field.subject)) {
            (Agreement::Same | Agreement::Unlisted, Some(Reordering::Members)) => "reordered",
            (Agreement::Same | Agreement::Unchecked, Some(Reordering::Itself)) => "moved",
            (Agreement::Same | Agreement::Unlisted, None) if field.types_differ => "inside",
            (other, _) => other.word(),
        })),
    ];
    let descriptions = [field.description, field.observed_description];
    let mut notes = notes(&field.notes(), &field.inherited(), descriptions, texts);
    notes.extend(reads(&field.subject, table, texts));
    row.extend((!notes.is_empty()).then(|| notes.into()));
    row.into()
}

fn reference(from: &Subject, to: &Subject, texts: &mut Texts) -> Value {
    json!([place(from, texts), place(to, texts)])
}

pub fn edge(Edge { from, to, reading, jobs }: &Edge, texts: &mut Texts) -> Value {
    let reading = match reading {
        Reading::Computed(derivation) => derivation.word(),
        Reading::Read => "read",
        Reading::AnyField => "may read any field",
    };
    let (to, by) = match (to, &jobs[..]) {
        (None, [job]) => {
            let kind = if job.edges.is_exposure { "exposure" } else { "job" };
            let owner = wording::owned_by(job.edges.owner.as_ref());
            ([0, texts.of(&job.edges.job)], format!("{kind}{owner}"))
        }
        _ => (
            to.as_ref().map_or([0, 0], |to| place(to, texts)),
            itertools::join(jobs.iter().map(wording::job), "; "),
        ),
    };
    json!([place(from, texts), to, texts.of(reading), texts.maybe(Some(by).filter(|by| !by.is_empty()))])
}

fn proof(
    Proof { claim, state, why, evidence, .. }: &Proof,
    view: &TableView<'_>,
    texts: &mut Texts,
) -> Value {
    json!([
        place(&claim.subject, texts),
        texts.of(claim.attribute().key()),
        texts.of(state.word()),
        texts.maybe(evidence.map(|cited| cited.source.word())),
        texts.maybe(evidence.map(|cited| to_minute(cited.at))),
        texts.of(why),
        texts.maybe(view.owner_of(&claim.subject)),
    ])
}

fn personal_field(subject: &Subject, level: &Inherited, view: &TableView<'_>, texts: &mut Texts) -> Value {
    json!([
        texts.of(subject.field().to_string()),
        texts.of(&level.value),
        texts.maybe((level.from.as_ref() != Some(subject)).then(|| wording::origin(level))),
        texts.maybe(view.owner_of(subject)),
    ])
}

fn timeline_change(
    TimelineChange { event, change, description }: &TimelineChange<'_>,
    texts: &mut Texts,
) -> Value {
    let (before, after) = change.rewording().unzip();
    json!([
        event,
        place(&change.subject, texts),
        texts.of(description),
        u8::from(change.is_breaking()),
        texts.maybe(before),
        texts.maybe(after),
    ])
}

pub fn table(table: &ReportTable<'_>, texts: &mut Texts) -> Value {
    let view = &table.view;
    let presence = match view.presence {
        Presence::Present(_) => "present",
        Presence::Absent => "absent",
        Presence::Unseen => "unseen",
    };
    let attributes = table.attributes.iter().map(|both| {
        let [governed, observed] = [&both.values.governed, &both.values.observed].map(|side| {
            texts.maybe(
                side.as_ref().and_then(|value| value.as_text().map(Into::into).or_else(|| value.shown())),
            )
        });
        json!([texts.of(both.attribute.key()), governed, observed, texts.of(both.agreement.word())])
    });
    let attributes: Value = attributes.collect();
    let descriptions =
        [view.dataset(), view.observed.map(|it| &it.dataset)].map(|side| side?.description.as_deref());
    let mut notes = notes(&view.notes(), &view.inherited(), descriptions, texts);
    notes.extend(reads(&Subject::of_table(view.id), table, texts));
    let personal = view.personal_fields();
    // As a subject spells it, in backticks if need be, which is how findings name it.
    let database = view.id.database.to_string();
    Value::Array(vec![
        json!(texts.of(view.id.to_string())),
        json!(texts.of(database)),
        json!(texts.maybe(view.governed.map(|governed| &governed.file))),
        json!(texts.of(presence)),
        json!(table.last_present.map(|at| at.timestamp())),
        json!(texts.maybe(view.unknown_schema())),
        json!(u8::from(view.is_excluded())),
        notes.into(),
        attributes,
        view.rows().iter().map(|one| field(one, table, texts)).collect(),
        view.dataset()
            .into_iter()
            .flat_map(Dataset::references)
            .map(|(from, to)| reference(&from, to, texts))
            .collect(),
        view.referrers.iter().map(|it| reference(it.field, it.target, texts)).collect(),
        table.timeline.iter().map(|one| timeline_change(one, texts)).collect(),
        json!(texts.maybe(view.lineage.map(|state| state.unknown.join("; ")).filter(|why| !why.is_empty()))),
        table.proofs.iter().map(|one| proof(one, view, texts)).collect(),
        personal.iter().map(|(field, level)| personal_field(field, level, view, texts)).collect(),
        json!(texts.maybe(view.highest_level(&personal))),
        json!(texts.maybe(table.why_not_fully_known())),
    ])
}
