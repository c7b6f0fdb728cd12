//! The parts of the Athena queries that count the violations of each claim.

use itertools::Itertools;

use super::athena::{as_text, compares_as_text, literal, why_values_are_untestable};
use super::common::omission;
use super::obstacles;
use crate::core::base::name::Name;
use crate::core::base::subject::{Step, Subject};
use crate::core::base::words::printable;
use crate::core::proof::claim::Test;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::hive::HiveType;
use crate::core::view::export::{ExportedTable, Omission};
use crate::core::view::field::{Field, Join, Target};

/// One test of one claim.
pub struct Query<'a> {
    pub subject: Subject,
    pub test: Test,
    pub unconfirmed: Option<&'a str>,
    /// The `FROM` clause, with its joins.
    pub from: String,
    pub violation: Violation,
}

pub enum Violation {
    /// A row that meets this condition.
    Row(String),
    /// A second row with the same values of these expressions, none of them null.
    Copy(Vec<String>),
}

impl Query<'_> {
    /// A comment for a claim that is `unconfirmed`.
    pub fn doubt(&self) -> String {
        self.unconfirmed.map(|why| format!("-- Unconfirmed: {}\n", printable(why.trim()))).unwrap_or_default()
    }
}

pub fn none_is_null(values: &[String]) -> String {
    values.iter().map(|value| format!("{value} IS NOT NULL")).join(" AND ")
}

/// The alias of the table that makes the claim.
const OWN: &str = "t";

/// How a query gets at each value of a field.
struct FieldAccess {
    from: String,
    value: String,
    /// The struct that the value is a member of.
    holder: Option<String>,
}

impl FieldAccess {
    fn new(exported: &ExportedTable<'_>, subject: &Subject, alias: &str) -> Self {
        let catalog = subject.database().and_then(|database| exported.catalog_name(database)).map(Name::new);
        let id = exported.queried(&subject.table().unwrap_or_default());
        let table = catalog.iter().chain([&id.database, &id.table]).map(Name::in_sql).join(".");
        let slice = exported.options.condition.as_ref().filter(|_| alias == OWN);
        let table =
            slice.map_or_else(|| table.clone(), |condition| format!("({})", condition.filter(&table)));
        let (mut from, mut value, mut holder) = (format!("FROM {table} AS {alias}"), alias.to_owned(), None);
        let steps = subject.field().0;
        for (depth, step) in steps.iter().enumerate() {
            holder = (depth > 0 && step.name().is_some()).then(|| value.clone());
            if let Step::Member(name) = step {
                value = format!("{value}.{}", Name::in_sql(name));
                continue;
            }
            let items = if *step == Step::Values { format!("map_values({value})") } else { value };
            let is_struct = match steps.get(depth + 1) {
                Some(next) => next.name().is_some(),
                None => {
                    alias == OWN && matches!(exported.dataset.type_at(subject), Some(HiveType::Struct(_)))
                }
            };
            // Trino spreads an unnested struct over several columns, and Athena does not. Both leave an array whole.
            let (items, index) =
                if is_struct { (format!("transform({items}, x -> ARRAY[x])"), "[1]") } else { (items, "") };
            from += &format!("\nCROSS JOIN UNNEST({items}) AS {alias}{depth}(item)");
            value = format!("{alias}{depth}.item{index}");
        }
        Self { from, value, holder }
    }
}

pub fn queries<'a>(table: &ExportedTable<'a>, omissions: &mut Vec<Omission>) -> Vec<Query<'a>> {
    let mut queries = key_queries(table, omissions);
    for field in table.view.fields() {
        let access = || FieldAccess::new(table, &field.subject, OWN);
        let tests = [
            (Test::Required, (field.claims.required == Some(true)).then(|| required(access()))),
            (Test::AllowedValues, field.values.as_ref().map(|values| allowed(access(), field, values))),
            (Test::References, field.target.as_ref().map(|target| references(access(), table, target))),
        ];
        for (test, (from, condition)) in tests.into_iter().filter_map(|(test, parts)| Some((test, parts?))) {
            let own_obstacle = match test {
                Test::References => {
                    field.target.as_ref().and_then(|target| obstacles::of_target(table, target))
                }
                Test::AllowedValues => why_values_are_untestable(field),
                _ => None,
            };
            let (subject, unconfirmed) = (field.subject.clone(), field.claims.unconfirmed.as_deref());
            match obstacles::of_field(table, field).or(own_obstacle) {
                Some(why) => omissions.push(omission(&subject, test.attribute(), why)),
                None => queries.push(Query {
                    subject,
                    test,
                    unconfirmed,
                    from,
                    violation: Violation::Row(condition),
                }),
            }
        }
    }
    queries
}

fn key_queries<'a>(table: &ExportedTable<'a>, omissions: &mut Vec<Omission>) -> Vec<Query<'a>> {
    let subject = table.dataset.subject();
    let parts = Vec::from_iter(table.view.columns.iter().filter(|column| column.key_position.is_some()));
    let obstacle = parts.iter().find_map(|part| obstacles::of_field(table, part));
    omissions.extend(obstacle.map(|why| omission(&subject, Attribute::PrimaryKey, why)));
    if parts.is_empty() || obstacle.is_some() {
        return Vec::new();
    }
    let values: Vec<_> = parts.iter().map(|part| FieldAccess::new(table, &part.subject, OWN).value).collect();
    let has_null = values.iter().map(|value| format!("{value} IS NULL")).join(" OR ");
    let query = |test, violation| Query {
        subject: subject.clone(),
        test,
        unconfirmed: table.dataset.meaning.unconfirmed.as_deref(),
        from: FieldAccess::new(table, &subject, OWN).from,
        violation,
    };
    vec![
        query(Test::PrimaryKeyUnique, Violation::Copy(values)),
        query(Test::PrimaryKeyNotNull, Violation::Row(has_null)),
    ]
}

/// A `FROM` clause, and the condition that a violating row meets.
type RowTest = (String, String);

/// A member is required only where its struct is there.
fn required(FieldAccess { from, value, holder }: FieldAccess) -> RowTest {
    let present = holder.map(|holder| format!("{holder} IS NOT NULL AND ")).unwrap_or_default();
    (from, format!("{present}{value} IS NULL"))
}

/// `NOT IN` passes over nulls, which are `required`'s to judge.
fn allowed(FieldAccess { from, value, .. }: FieldAccess, field: &Field<'_>, values: &[String]) -> RowTest {
    let value = if compares_as_text(&field.shape) { as_text(&value) } else { value };
    (from, format!("{value} NOT IN ({})", values.iter().map(|it| literal(&field.shape, it)).join(", ")))
}

/// A join, since one null among the targets would make `NOT IN` find nothing.
fn references(
    FieldAccess { from, value, .. }: FieldAccess,
    table: &ExportedTable<'_>,
    target: &Target<'_>,
) -> RowTest {
    let far = FieldAccess::new(table, target.subject, "p");
    let comparable =
        |value: &str| if target.join == Join::AsText { as_text(value) } else { value.to_owned() };
    let from = format!(
        "{from}\nLEFT JOIN (\n  SELECT DISTINCT {} AS target\n  {}\n) AS r ON r.target = {}",
        comparable(&far.value),
        far.from,
        comparable(&value)
    );
    (from, format!("{value} IS NOT NULL AND r.target IS NULL"))
}
