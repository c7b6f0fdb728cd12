//! dbt sources with data tests, in the layout of dbt 1.10.8 and later.

use itertools::Itertools;
use serde_json::{Value, json};

use super::athena::{as_text, compares_as_text, literal, why_join_is_untestable, why_values_are_untestable};
use super::common::TARGET_IN_OTHER_SOURCE;
use super::common::{
    TARGET_IN_COLLECTION, TARGET_NOT_EXPORTED, field_remarks, file, heading, is_in_collection, not_carried,
    omission, prose, pruned, table_remarks, testable_key, untestable,
};
use crate::core::base::name::Name;
use crate::core::base::subject::{Step, parse_path};
use crate::core::schema::attribute::Attribute;
use crate::core::schema::hive::TypeFamily;
use crate::core::view::dbt_sources::{DeclaredSources, SourceName};
use crate::core::view::export::{ExportFile, ExportFormat, ExportedTable, Omission};
use crate::core::view::field::{Field, Join, Shape, Target};

pub static DBT: ExportFormat = ExportFormat {
    word: "dbt",
    never_carries: "what dbt has no key for, such as owner and sensitivity, stands only under `meta`",
    reads_catalog: false,
    names_catalogs: true,
    table: |exported, omissions| Vec::from_iter(table(exported, omissions)),
    indexes: |_| Vec::new(),
};

/// dbt evaluates nearly every text as Jinja, once. A `raw` block would end at an `endraw` in the text.
fn unjinja(text: &str) -> String {
    let is_live = ["{{", "{%", "{#"].iter().any(|opening| text.contains(opening));
    if is_live { text.replace('{', "{{ '{' }}") } else { text.to_owned() }
}

fn inert(value: Value) -> Value {
    match value {
        Value::String(text) => unjinja(&text).into(),
        Value::Array(items) => items.into_iter().map(inert).collect(),
        Value::Object(members) => members.into_iter().map(|(key, value)| (key, inert(value))).collect(),
        other => other,
    }
}

/// Whether only `quote: true` tells this column from an inner field, as with `a.b`.
fn reads_as_path(name: &Name) -> bool {
    name.as_str().starts_with('"')
        || parse_path(name.as_str()).is_ok_and(|steps| steps != [Step::Member(name.clone())])
}

/// The SQL for a column, or for a member of its structs.
fn expression(steps: &[Step]) -> String {
    steps.iter().filter_map(Step::name).map(Name::in_sql).join(".")
}

fn table(table: &ExportedTable<'_>, omissions: &mut Vec<Omission>) -> Option<ExportFile> {
    let (dataset, id) = (table.dataset, &table.dataset.id);
    let source_name = SourceName::exported(id);
    let key = testable_key(table, omissions);
    let (mut columns, mut table_tests) = (Vec::new(), Vec::new());
    if key.len() > 1 {
        let row = format!("row({})", key.iter().map(|part| expression(part.subject.field().0)).join(", "));
        table_tests.push(json!({"unique": {"arguments": {"column_name": row}}}));
    }
    for field in table.view.fields() {
        let column = field.subject.column().filter(|_| field.subject.inner().is_empty());
        // A test under a column takes that column's name, which serves only where dbt can quote it.
        let is_quotable = column.is_some_and(|name| !name.as_str().contains('"'));
        let mut own_tests = Vec::new();
        for mut test in tests(table, field, key.len(), omissions) {
            if test.column.is_none() && is_quotable {
                own_tests.push(test.into_data());
            } else {
                test.column.get_or_insert_with(|| expression(field.subject.field().0));
                table_tests.push(test.into_data());
            }
        }
        if column.is_none() && !field.has_claims() {
            continue;
        }
        let meta = field_remarks(field, &[Attribute::Tags]);
        let name = column.map_or_else(|| field.subject.field().to_string(), |name| name.as_str().to_owned());
        let mut data = inert(json!({
            "name": name,
            "quote": (!own_tests.is_empty() || column.is_some_and(reads_as_path)).then_some(true),
            "data_type": field.hive_type,
            "description": prose(field.claims, field.description),
            "config": pruned(json!({"tags": field.tags(), "meta": meta})),
        }));
        data["data_tests"] = own_tests.into();
        columns.push(pruned(data));
    }
    let mut meta = table_remarks(table, &[Attribute::Tags]);
    meta.extend(not_carried(omissions));
    let source_table = pruned(json!({
        "name": source_name.table,
        "identifier": unjinja(id.table.as_str()),
        "description": prose(&dataset.meaning, dataset.description.as_deref()).map(unjinja),
        "config": inert(pruned(json!({"tags": table.view.tags(), "meta": meta}))),
        "data_tests": table_tests,
        "columns": columns,
    }));
    let catalog = table.catalog_name(&id.database);
    let source = pruned(json!({
        "name": source_name.source,
        "database": catalog.map(unjinja),
        "schema": unjinja(table.database_in_source().as_str()),
        "quoting": pruned(json!({"database": catalog.map(|_| true), "schema": true, "identifier": true})),
        "tables": [source_table],
    }));
    let yaml = Some(json!({"version": 2, "sources": [source]}));
    Some(ExportFile { path: file(id, "yml"), text: heading(table, "#"), yaml })
}

#[derive(Default)]
struct Test {
    name: &'static str,
    /// SQL in place of the column's name; the one argument that dbt does not evaluate.
    column: Option<String>,
    arguments: Value,
    filter: Option<String>,
}

impl Test {
    fn into_data(mut self) -> Value {
        if let Some(column) = self.column {
            self.arguments["column_name"] = column.into();
        }
        let config = self.filter.map(|filter| json!({"where": unjinja(&filter)}));
        match pruned(json!({"arguments": self.arguments, "config": config})) {
            body if body == json!({}) => self.name.into(),
            body => json!({self.name: body}),
        }
    }
}

fn tests(
    table: &ExportedTable<'_>,
    field: &Field<'_>,
    key_length: usize,
    omissions: &mut Vec<Omission>,
) -> Vec<Test> {
    let subject = &field.subject;
    let in_collection =
        is_in_collection(subject).then_some("dbt's tests reach into no array or map; --format sql does");
    let obstacle = field.announcement.map(untestable).or(in_collection);
    let mut can_test = |attribute, own_obstacle: Option<&'static str>| {
        let why = obstacle.or(own_obstacle);
        omissions.extend(why.map(|why| omission(subject, attribute, why)));
        why.is_none()
    };
    let (mut tests, is_key) = (Vec::new(), key_length > 0 && field.key_position.is_some());
    if is_key || (field.claims.required == Some(true) && can_test(Attribute::Required, None)) {
        let holder = subject.field().0.split_last().map(|(_, holder)| holder).filter(|it| !it.is_empty());
        let filter = holder.map(|holder| format!("{} is not null", expression(holder)));
        tests.push(Test { name: "not_null", filter, ..Test::default() });
    }
    if is_key && key_length == 1 {
        tests.push(Test { name: "unique", ..Test::default() });
    }
    if let Some(values) =
        field.values.as_ref().filter(|_| can_test(Attribute::AllowedValues, why_values_are_untestable(field)))
    {
        tests.push(accepted_values(field, values));
    }
    if let Some(target) =
        field.target.as_ref().filter(|it| can_test(Attribute::References, unreachable(table, it)))
    {
        tests.push(relationships(field, target, &table.options.declared));
    }
    tests
}

fn unreachable(table: &ExportedTable<'_>, target: &Target<'_>) -> Option<&'static str> {
    let obstacles = [
        (table.is_apart_from(target.table), TARGET_IN_OTHER_SOURCE),
        (!target.is_selected && table.options.declared.name_of(target.table).is_none(), TARGET_NOT_EXPORTED),
        (is_in_collection(target.subject), TARGET_IN_COLLECTION),
    ];
    obstacles
        .into_iter()
        .find_map(|(holds, why)| holds.then_some(why))
        .or_else(|| why_join_is_untestable(target))
}

fn accepted_values(field: &Field<'_>, values: &[String]) -> Test {
    // dbt escapes no quote in a value, and calls one that looks like `var(…)`.
    let is_harmless = |value: &String| !value.contains(|c: char| c.is_control() || "'(".contains(c));
    let is_text =
        matches!(field.shape, Shape::Single(primitive) if primitive.family() == Some(TypeFamily::Text));
    let arguments = if is_text && values.iter().all(is_harmless) {
        json!({"values": values})
    } else {
        json!({"values": values.iter().map(|value| literal(&field.shape, value)).collect_vec(), "quote": false})
    };
    let column = compares_as_text(&field.shape).then(|| as_text(&expression(field.subject.field().0)));
    Test { name: "accepted_values", column, arguments: inert(arguments), filter: None }
}

fn relationships(field: &Field<'_>, target: &Target<'_>, declared: &DeclaredSources) -> Test {
    let name = declared.name_of(target.table).cloned().unwrap_or_else(|| SourceName::exported(target.table));
    let [source, table] =
        [name.source, name.table].map(|name| name.replace('\\', "\\\\").replace('\'', "\\'"));
    let source = format!("source('{source}', '{table}')");
    let far = expression(target.subject.field().0);
    let far = if target.join == Join::AsText { as_text(&far) } else { far };
    let column = (target.join == Join::AsText).then(|| as_text(&expression(field.subject.field().0)));
    Test {
        name: "relationships",
        column,
        arguments: json!({"to": source, "field": unjinja(&far)}),
        filter: None,
    }
}
