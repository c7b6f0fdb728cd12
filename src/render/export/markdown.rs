//! A data dictionary. Each page stands alone, since a reader or an agent may be handed just one.

use itertools::Itertools;

use super::common;
use super::common::{GENERATED, declared, file};
use super::markup::{code, link, prose, table};
use crate::core::base::file_name::stem;
use crate::core::base::subject::Subject;
use crate::core::base::time::to_minute;
use crate::core::base::words::{count, grouped, shortened};
use crate::core::lineage::meaning::Inherited;
use crate::core::proof::state::Proof;
use crate::core::rules::evidence::Values;
use crate::core::rules::finding::Finding;
use crate::core::schema::attribute::{Attribute, shown_as};
use crate::core::schema::attribute_value::AttributeValue;
use crate::core::schema::dataset::Claims;
use crate::core::view::export::{
    ExportContents, ExportFile, ExportFormat, ExportedTable, ListedTable, Omission, TableMarks,
};
use crate::core::view::field::Field;
use crate::core::view::table::CheckStatus;
use crate::render::wording;
use crate::render::wording::{catalog_version, model_version};

pub static MARKDOWN: ExportFormat = ExportFormat {
    word: "markdown",
    never_carries: "line breaks and markup within texts, which are shown as plain text",
    reads_catalog: true,
    names_catalogs: false,
    table: |exported, omissions| vec![page(exported, omissions)],
    indexes,
};

const DRIFTED: &str = "**Drifted**";
const BROKEN: &str = "**Broken**";
const UNCONFIRMED: &str = "**Unconfirmed**";
const UNPROVEN: &str = "Keys, `required`, allowed values and references are the team's claims. Only those listed as proved were checked against all the data, at the time given.";
const NO_SNAPSHOT: &str = "**Not checked:** there is no snapshot of the catalog, so drift is not marked.";
const LONGEST_SUMMARY: usize = 160;

fn document(path: String, blocks: Vec<String>) -> ExportFile {
    let body = blocks.iter().filter(|block| !block.is_empty()).join("\n\n");
    ExportFile { path, text: format!("<!-- {GENERATED} -->\n\n{body}\n"), yaml: None }
}

fn section(title: &str, items: impl IntoIterator<Item = String>) -> String {
    let list = items.into_iter().map(|item| format!("- {item}")).join("\n");
    if list.is_empty() { list } else { format!("## {title}\n\n{list}") }
}

fn page(exported: &ExportedTable<'_>, omissions: &[Omission]) -> ExportFile {
    let (dataset, claims) = (exported.dataset, &exported.dataset.meaning);
    let names = |names: &[_]| (!names.is_empty()).then(|| names.iter().map(code).join(", "));
    let by_default =
        exported.view.meaning.definition(&dataset.subject()).map(|it| prose(&wording::inherited(it)));
    let listed = [
        ("Definition", claims.definition.as_deref().map(prose).or(by_default)),
        ("Catalog description", dataset.description.as_deref().map(prose)),
        ("Owner", claims.owner.as_deref().map(prose)),
        ("Primary key", names(&claims.primary_key)),
        ("Partitioned by", dataset.partition_keys.as_deref().and_then(names)),
        (
            "In Glue",
            exported
                .place()
                .map(|place| format!("{}, in {}", code(exported.queried(&dataset.id)), prose(&place))),
        ),
        ("Kind", dataset.kind.map(|kind| kind.to_string())),
        ("Table format", dataset.table_format.map(|format| format.word().to_owned())),
        ("File format", dataset.classification.as_deref().map(prose)),
        ("SerDe", dataset.serde.as_ref().map(code)),
        (
            "Read settings",
            dataset
                .read_settings
                .as_ref()
                .filter(|it| !it.is_empty())
                .and_then(|it| AttributeValue::Settings(it.clone()).shown())
                .map(code),
        ),
        ("Location", dataset.location.as_ref().map(code)),
        ("Target", dataset.target.as_ref().map(|target| code(target.to_string()))),
        ("Query", shown_as(Attribute::ViewSql, &AttributeValue::text(dataset.view_sql.as_ref())).map(code)),
    ];
    let facts = labelled(listed).chain(labels(claims)).chain(inherited(exported.view.inherited()));
    let doubts = claims.unconfirmed.iter().map(|why| format!("> {UNCONFIRMED}: {}", prose(why)));
    let broken = exported.failure.iter().map(|finding| format!("> {BROKEN}: {}.", prose(&finding.message)));
    let shown = exported.documented_fields();
    let fields = match exported.view.columns.is_empty() {
        true => "The model lists no fields.".to_owned(),
        false => {
            table(["Field", "Type", "Meaning", "Claims", "Status"], shown.map(|field| row(exported, field)))
        }
    };
    let referrers = exported.view.referrers.iter().map(|it| {
        format!("{} refers to {}", subject_link(it.field, it.is_selected), code(it.target.field()))
    });
    let blocks = vec![
        format!("# {}", code(&dataset.id)),
        format!("> {}", status_line(exported.marks())),
        broken.collect(),
        doubts.collect(),
        facts.map(|fact| format!("- {fact}")).join("\n"),
        section("Drift", exported.drift.iter().map(drift)),
        format!("## Fields\n\n{fields}"),
        UNPROVEN.to_owned(),
        section("Proofs", exported.view.proofs.claims.iter().map(proof)),
        section("Referred to by", referrers),
        section("Not carried", declared(omissions).iter().map(|line| prose(line))),
    ];
    document(file(&dataset.id, "md"), blocks)
}

fn status_line(marks: TableMarks) -> String {
    let status = match marks.status {
        CheckStatus::NoSnapshot => NO_SNAPSHOT.to_owned(),
        CheckStatus::Excluded => "**Not checked:** `exclude` in purport.yaml covers this table.".to_owned(),
        CheckStatus::Unseen => "**Not checked:** no snapshot has seen this table.".to_owned(),
        CheckStatus::Unreadable => {
            "**Not checked:** the catalog's schema of this table cannot be read.".to_owned()
        }
        CheckStatus::Held(at) => format!(
            "**Not checked:** the newest export lost this table along with most of its database; last compared with the catalog of {} UTC.",
            to_minute(at)
        ),
        CheckStatus::Stale(at) => format!(
            "**Stale:** last compared with the catalog of {} UTC, which is older than `max_snapshot_age`.",
            to_minute(at)
        ),
        CheckStatus::Fresh(at) if marks.drifted => {
            format!("Compared with the catalog of {} UTC.", to_minute(at))
        }
        CheckStatus::Fresh(at) => format!("No drift was found in the catalog of {} UTC.", to_minute(at)),
    };
    if marks.drifted {
        format!("{DRIFTED}: the catalog differs from this page, as listed under Drift. {status}")
    } else {
        status
    }
}

fn drift(finding: &Finding) -> String {
    let Values { governed, observed } = finding.brief_values();
    let sides = [("Governed", governed), ("Observed", observed)];
    let evidence: String =
        labelled(sides.map(|(side, text)| (side, text.filter(|_| finding.shows_values()).map(code))))
            .map(|it| format!(" {it}."))
            .collect();
    format!("{} ({}): {}.{evidence}", code(&finding.subject), finding.rule.id, prose(&finding.message))
}

fn proof(proof: &Proof) -> String {
    format!(
        "{} of {}: {}; {}.",
        code(proof.claim.attribute()),
        code(&proof.claim.subject),
        wording::proof(proof),
        prose(&proof.why)
    )
}

fn labelled<const N: usize>(facts: [(&str, Option<String>); N]) -> impl Iterator<Item = String> {
    facts.into_iter().filter_map(|(label, text)| Some(format!("{label}: {}", text?)))
}

/// An inherited definition stands with the meaning.
fn inherited(values: Vec<(Attribute, Inherited)>) -> impl Iterator<Item = String> {
    let of = |wanted| {
        let found = values.iter().filter(|(key, _)| *key == wanted);
        Some(found.map(|(_, value)| prose(&wording::inherited(value))).join(", ")).filter(|it| !it.is_empty())
    };
    labelled([
        ("Owner", of(Attribute::Owner)),
        ("Sensitivity", of(Attribute::Sensitivity)),
        ("Tags", of(Attribute::Tags)),
    ])
}

/// What tables and fields have in common.
fn labels(claims: &Claims) -> impl Iterator<Item = String> {
    let list = |items: &[_]| (!items.is_empty()).then(|| items.iter().map(code).join(", "));
    labelled([
        ("Sensitivity", claims.sensitivity.as_deref().map(prose)),
        ("Tags", list(&claims.tags)),
        ("Derived from", list(&Vec::from_iter(claims.derived_from.iter().map(|it| it.to_string().into())))),
        ("Formerly", list(&claims.formerly)),
        ("**Planned**", claims.planned.map(|date| date.to_string())),
        ("**Deprecated**", claims.deprecated.as_deref().map(prose)),
        ("Meta", claims.meta.as_ref().map(code)),
    ])
}

fn subject_link(subject: &Subject, is_exported: bool) -> String {
    match subject.table().filter(|_| is_exported) {
        Some(id) => link(&code(subject), &format!("../{}", file(&id, "md"))),
        None => code(subject),
    }
}

fn row(exported: &ExportedTable<'_>, field: &Field<'_>) -> [String; 5] {
    let claims = field.claims;
    let flags = [
        ("Primary key", field.key_position.is_some()),
        ("Partition key", field.partition_position.is_some()),
        ("Required", claims.required == Some(true)),
    ];
    let is_exported = field.target.as_ref().is_some_and(|target| target.is_selected);

    let listed = labelled([
        ("One of", field.values.as_ref().map(|values| values.iter().map(code).join(", "))),
        ("Refers to", field.target.as_ref().map(|target| subject_link(target.subject, is_exported))),
        ("Owner", claims.owner.as_deref().map(prose)),
    ]);
    let flags = flags.into_iter().filter(|(_, holds)| *holds).map(|(flag, _)| flag.to_owned());
    let status = exported
        .drift_of(field)
        .map(|finding| format!("{DRIFTED}: {}", prose(&finding.message)))
        .chain(claims.unconfirmed.iter().map(|why| format!("{UNCONFIRMED}: {}", prose(why))));
    let described = field.description.map(|text| format!("(Description: {})", prose(text)));
    let copied = field.inherited_definition.map(|it| prose(&wording::inherited(it)));
    let meaning = claims.definition.as_deref().map(prose).or(copied).into_iter().chain(described).join(" ");
    [
        code(field.subject.field()),
        field.hive_type.as_ref().map_or_else(|| "unknown".to_owned(), code),
        meaning,
        flags.chain(listed).chain(labels(claims)).chain(inherited(field.inherited())).join("; "),
        status.collect_vec().join("; "),
    ]
}

/// A database's page has a dot in its name, which no database's folder has.
fn indexes(contents: &ExportContents<'_>) -> Vec<ExportFile> {
    let (mut documents, mut rows) = (Vec::new(), Vec::new());
    for database in contents.databases() {
        let (name, path) = (code(database.name), format!("{}.tables.md", stem(database.name)));
        rows.push([
            link(&name, &path),
            grouped(database.tables.len()),
            grouped(database.drifted),
            grouped(database.unconfirmed),
            grouped(database.not_checked_or_stale),
        ]);
        let listing = table(["Table", "Meaning", "Owner", "Status"], database.tables.iter().map(listed));
        documents.push(document(path, vec![format!("# {name}"), listing]));
    }
    let source =
        format!("{} from {}.", count(contents.tables.len(), "table"), model_version(&contents.model));
    let compared =
        contents.catalog.as_ref().map(|version| format!("Compared with {}.", catalog_version(version)));
    let legend = [
        format!("{DRIFTED}: the catalog contradicts the claim. Queries see what the catalog says."),
        format!("{BROKEN}: a view that cannot be queried, because of what it reads."),
        format!("{UNCONFIRMED}: the structure changed under the claim, and nobody has looked since."),
        "**Not checked**, **Stale**: the table was not compared with the catalog, or not lately.".to_owned(),
        "**Planned**, **Deprecated**: it may not exist yet, or any more.".to_owned(),
        UNPROVEN.to_owned(),
    ];
    let blocks = vec![
        "# Data dictionary".to_owned(),
        format!("{source} {}", compared.as_deref().unwrap_or(NO_SNAPSHOT)),
        table(["Database", "Tables", "Drifted", "Unconfirmed", "Not checked or stale"], rows),
        section("Reading the pages", legend),
    ];
    documents.push(document("index.md".to_owned(), blocks));
    documents
}

fn listed(ListedTable { dataset, owner, marks, .. }: &ListedTable<'_>) -> [String; 4] {
    let claims = &dataset.meaning;
    let labels = [
        (BROKEN, marks.broken),
        (DRIFTED, marks.drifted),
        (UNCONFIRMED, marks.unconfirmed),
        ("**Stale**", matches!(marks.status, CheckStatus::Stale(_))),
        ("**Not checked**", !matches!(marks.status, CheckStatus::Stale(_) | CheckStatus::Fresh(_))),
        ("**Planned**", claims.planned.is_some()),
        ("**Deprecated**", claims.deprecated.is_some()),
    ];
    let summary = common::prose(claims, dataset.description.as_deref()).unwrap_or_default();
    [
        link(&code(&dataset.id.table), &file(&dataset.id, "md")),
        prose(&shortened(summary, LONGEST_SUMMARY)),
        owner.map(|name| prose(&wording::owner(name))).unwrap_or_default(),
        labels.iter().filter(|(_, holds)| *holds).map(|(mark, _)| mark).join(", "),
    ]
}
