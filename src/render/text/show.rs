//! `show`.

use std::io;

use super::audit::finding;
use super::line::{BOLD, DIM, Line, PLAIN, RED, YELLOW, blank, heading, line, styled, table};
use crate::core::audit::summary::Summary;
use crate::core::base::severity::Severity;
use crate::core::base::time::to_minute;
use crate::core::base::words::{count, grouped, shortened};
use crate::core::catalog::Presence;
use crate::core::lineage::meaning::Inherited;
use crate::core::lineage::query_lineage::Derivation;
use crate::core::lineage::views::Link;
use crate::core::rules::finding::Finding;
use crate::core::schema::attribute::{Attribute, shown_as};
use crate::core::view::database::{DatabaseView, TableSummary};
use crate::core::view::field::{Agreement, Field};
use crate::core::view::table::{ComparedAttribute, SubjectView};
use crate::render::{Out, wording};

const LONGEST_TYPE: usize = 40;

/// Two values, with a mark between them where they differ.
fn compared(values: [Option<String>; 2], differs: bool, longest: usize) -> [Line; 3] {
    let style = if differs { RED } else { PLAIN };
    let [governed, observed] =
        values.map(|value| styled(style, flowing(&value.unwrap_or_default(), longest)));
    [governed, styled(style, if differs { "≠" } else { "" }), observed]
}

fn flowing(text: &str, longest: usize) -> String {
    shortened(&itertools::join(text.split_whitespace(), " "), longest)
}

fn state(view: &SubjectView<'_>) -> String {
    let (table, sides) = (&view.table, view.table.values_at(view.subject));
    let seen = table.last_seen.map(|at| format!(" (seen {} UTC)", to_minute(at))).unwrap_or_default();
    let observed = match (table.presence, table.unknown_schema(), sides.observed) {
        (Presence::Unseen, ..) => "never observed".to_owned(),
        (_, Some(why), _) => format!("schema unknown: {why}{seen}"),
        (_, _, Some(_)) => format!("in the catalog{seen}"),
        (_, _, None) => format!("not in the catalog{seen}"),
    };
    let governed = if sides.governed.is_some() { "governed" } else { "ungoverned" };
    let owner = wording::owned_by(view.owner().map(wording::owner));
    format!(
        "{governed}{owner}; {observed}{}",
        if table.is_excluded() { "; excluded from audits" } else { "" }
    )
}

fn attribute_row(ComparedAttribute { attribute, values, agreement }: &ComparedAttribute) -> Vec<Line> {
    let longest = if values.observed.is_some() { 55 } else { usize::MAX };
    let values = [&values.governed, &values.observed].map(|value| shown_as(*attribute, value.as_ref()?));
    [styled(DIM, attribute)]
        .into_iter()
        .chain(compared(values, *agreement == Agreement::Differs, longest))
        .collect()
}

/// What applies to the subject without being written on it.
fn inherited_rows(view: &SubjectView<'_>) -> Vec<Vec<Line>> {
    let meaning = view.table.meaning;
    let values = [
        (Attribute::Definition, meaning.definition(view.subject)),
        (Attribute::Sensitivity, meaning.sensitivity(view.subject)),
    ];
    let inherited = values
        .into_iter()
        .filter_map(|(key, value)| Some((key, value.filter(|it| it.from.as_ref() != Some(view.subject))?)));
    let tags = view
        .table
        .default_tags(view.subject)
        .into_iter()
        .map(|tag| (Attribute::Tags, Inherited::by_default(tag)));
    inherited
        .map(|(key, value)| (key, value.clone()))
        .chain(tags)
        .map(|(key, value)| vec![styled(DIM, key), line(flowing(&wording::inherited(&value), usize::MAX))])
        .collect()
}

fn field_row(field: &Field<'_>) -> Vec<Line> {
    let types = [field.hive_type.clone(), field.observed_type.clone()];
    let [mut governed, mark, mut observed] = compared(types, field.types_differ, LONGEST_TYPE);
    match field.agreement {
        Agreement::Ungoverned => governed = styled(YELLOW, "(none)"),
        Agreement::Absent => observed = styled(RED, "(absent)"),
        _ => {}
    }
    let claims =
        field.notes().into_iter().filter_map(|(attribute, value)| match (attribute, value.shown()?) {
            (Attribute::Description, _) => None,
            (Attribute::Definition, text) => Some(format!("“{}”", flowing(&text, 60))),
            (_, text) => Some(format!("{attribute}: {}", flowing(&text, 40))),
        });
    let inherited = field.inherited().into_iter().map(|(attribute, it)| match attribute {
        Attribute::Definition => format!("“{}” (from {})", flowing(&it.value, 60), wording::origin(&it)),
        _ => format!("{attribute}: {}", wording::inherited(&it)),
    });
    let claims = claims.chain(inherited);
    vec![line(field.subject.field()), governed, mark, observed, styled(DIM, itertools::join(claims, "; "))]
}

pub fn show(out: Out<'_>, view: &SubjectView<'_>) -> io::Result<()> {
    styled(BOLD, view.subject).then("  ").then(state(view)).write(out)?;
    blank(out)?;
    let (attributes, fields, referrers) =
        (view.table.attributes_at(view.subject), view.fields_inside(), view.referrers());
    table(
        out,
        0,
        [heading(&["", "governed", "", "observed"])]
            .into_iter()
            .chain(attributes.iter().map(attribute_row))
            .chain(inherited_rows(view)),
    )?;
    blank(out)?;
    if !fields.is_empty() {
        let rows = fields.iter().map(|field| field_row(field));
        table(out, 0, [heading(&["field", "governed", "", "observed", "meaning"])].into_iter().chain(rows))?;
        blank(out)?;
    }
    super::proofs::proof_table(out, view.proofs())?;
    if !referrers.is_empty() {
        table(
            out,
            0,
            referrers.iter().map(|it| vec![line(it.field), styled(DIM, "refers to"), line(it.target)]),
        )?;
        blank(out)?;
    }
    for (title, links) in [("Computed from", view.links_in()), ("Read by", view.links_out())] {
        let row = |Link { from, to, derivation }: &Link| {
            vec![
                line(from),
                styled(DIM, format!("→ {} →", derivation.map_or("read", Derivation::word))),
                line(to),
            ]
        };
        if !links.is_empty() {
            styled(BOLD, title).write(out)?;
            table(out, 2, links.iter().map(row))?;
            blank(out)?;
        }
    }
    view.findings.iter().try_for_each(|one| finding(out, one))?;
    line(count(view.findings.len(), "finding")).write(out)
}

pub fn database(out: Out<'_>, view: &DatabaseView) -> io::Result<()> {
    let seen = view
        .last_seen
        .map_or_else(|| "never observed".to_owned(), |at| format!("seen {} UTC", to_minute(at)));
    let governed = view.tables.iter().filter(|table| table.is_governed).count();
    styled(BOLD, &view.name)
        .then(format!("  {}, {} governed; {seen}", count(view.tables.len(), "table"), grouped(governed)))
        .write(out)?;
    blank(out)?;
    let row = |table: &TableSummary| {
        let state = match (table.is_excluded, table.is_governed, table.presence) {
            (true, ..) => styled(DIM, "excluded"),
            (_, false, _) => styled(YELLOW, "ungoverned"),
            (_, true, Presence::Present(_)) => line("governed"),
            (_, true, Presence::Absent) => styled(RED, "not in the catalog"),
            (_, true, Presence::Unseen) => styled(YELLOW, "never observed"),
        };
        let level =
            |it: &Inherited| if it.from.is_some() { it.value.to_string() } else { wording::inherited(it) };
        vec![
            line(&table.id.table),
            line(table.kind.map(|kind| kind.to_string()).unwrap_or_default()),
            state,
            line(table.owner.as_ref().map(wording::owner).unwrap_or_default()),
            line(table.sensitivity.as_ref().map(level).unwrap_or_default()),
            line(grouped(table.personal_fields)),
            styled(if table.findings.error > 0 { RED } else { DIM }, wording::totals(&table.findings)),
        ]
    };
    let head = heading(&["table", "kind", "state", "owner", "sensitivity", "personal fields", "findings"]);
    table(out, 0, [head].into_iter().chain(view.tables.iter().map(row)))?;
    blank(out)?;
    let is_shown =
        |it: &&Finding| it.waived.is_none() && (it.severity == Severity::Error || it.table().is_none());
    view.findings.iter().filter(is_shown).try_for_each(|one| finding(out, one))?;
    line(wording::totals(&Summary::default().counting(&view.findings))).write(out)
}
