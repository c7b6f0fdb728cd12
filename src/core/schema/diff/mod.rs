//! The one diff: a type against a table, two tables, or two types.

mod change;
mod change_set;
mod describe;
mod difference;
mod fields;
mod impact;
mod likely_rename;
mod pairing;

use std::collections::BTreeSet;

use self::impact::FileReading;
use crate::core::base::secrets::mask_text;
use crate::core::base::subject::Subject;
use crate::core::schema::attribute::{Attribute, AttributeValues};
use crate::core::schema::attribute_value::AttributeValue;
use crate::core::schema::column_access::{ColumnAccess, allows_widening};
use crate::core::schema::comment::as_comment;
use crate::core::schema::dataset::{Dataset, Meaning};
use crate::core::schema::format::are_runs_of_one_table;
use crate::core::schema::sql_text::is_same_sql;
use crate::core::schema::table::{CRAWLER_DEPRECATION, Table, TableFacts};

pub use self::change::{Change, FlatChange, breaking_first};
pub use self::change_set::ChangeSet;
pub use self::difference::{Difference, UncheckedValue};
pub use self::impact::{Effect, Impact};
pub use self::likely_rename::{likely_renames, similar_name};

#[derive(Clone, Copy)]
pub enum Side<'a> {
    Governed(&'a Dataset),
    Observed(&'a Table),
}

impl<'a> Side<'a> {
    fn dataset(self) -> &'a Dataset {
        match self {
            Self::Governed(dataset) => dataset,
            Self::Observed(table) => &table.dataset,
        }
    }

    fn facts(self) -> Option<&'a TableFacts> {
        match self {
            Self::Governed(_) => None,
            Self::Observed(table) => Some(&table.facts),
        }
    }

    /// Whether a missing `attribute` means that the table has none, rather than that it is unknown.
    fn denies(self, attribute: Attribute) -> bool {
        self.facts().is_some_and(|facts| match attribute {
            _ if facts.sparse => false,
            Attribute::Kind
            | Attribute::PartitionKeys
            | Attribute::TableFormat
            | Attribute::ReadSettings
            | Attribute::ViewSql
            | Attribute::Target => false,
            Attribute::Serde | Attribute::Classification => !facts.has_placeholder_serde,
            Attribute::Location => !facts.location_is_optional,
            _ => true,
        })
    }
}

pub fn diff(before: Side<'_>, after: Side<'_>) -> Vec<Change> {
    let access = after.facts().map_or_else(|| ColumnAccess::of(after.dataset()), |facts| facts.access);
    let files = FileReading { access, allows_widening: allows_widening(after.dataset()) };
    let mut differ = Differ { before, after, files, changes: Vec::new() };
    differ.table();
    differ.changes
}

struct Differ<'a> {
    before: Side<'a>,
    after: Side<'a>,
    files: FileReading,
    changes: Vec<Change>,
}

impl Differ<'_> {
    fn push(&mut self, subject: Subject, what: Difference) {
        self.changes.push(Change::new(subject, what, self.files));
    }

    /// Between two types everything counts: meaning, and keys that come and go.
    fn between_types(&self) -> bool {
        self.before.facts().is_none() && self.after.facts().is_none()
    }

    fn table(&mut self) {
        let (before, after) = (self.before.dataset(), self.after.dataset());
        let subject = before.subject();
        for ((attribute, old), (_, new)) in before.carried_values().into_iter().zip(after.carried_values()) {
            if old != new && self.is_worth_comparing(attribute, &new) {
                self.value(&subject, attribute, old, new);
            }
        }
        self.meaning(&subject, &before.meaning, &after.meaning, before.id != after.id);
        self.crawler_mark(&subject);
        if self.between_types() || (before.elements.is_some() && after.elements.is_some()) {
            self.elements();
            self.duplicates();
        } else if before.elements.is_some() || (after.elements.is_some() && self.before.facts().is_some()) {
            self.push(subject, Difference::SchemaReadable(after.elements.is_some()));
        }
    }

    fn is_worth_comparing(&self, attribute: Attribute, new: &AttributeValue) -> bool {
        let (before, after) = (self.before.dataset(), self.after.dataset());
        let formats = before.table_format.zip(after.table_format);
        // A conversion to or from Iceberg or Delta is one change; the serde and settings follow from it.
        let is_converted = formats
            .is_some_and(|(old, new)| old != new && (old.has_own_metadata() || new.has_own_metadata()));
        match attribute {
            Attribute::ReadSettings => !is_converted,
            Attribute::ViewSql => {
                let dialect = self.after.facts().and_then(|facts| Some(facts.view.as_ref()?.dialect));
                !before
                    .view_sql
                    .as_ref()
                    .zip(after.view_sql.as_ref())
                    .is_some_and(|(a, b)| is_same_sql(a, b, dialect))
            }
            Attribute::Serde | Attribute::Classification | Attribute::PartitionKeys => {
                !(is_converted && new.is_left_out())
            }
            Attribute::Location => {
                let locations = before.location.as_ref().zip(after.location.as_ref());
                let is_rebuilt = locations.is_some_and(|(old, new)| are_runs_of_one_table(old, new));
                self.between_types() || !(is_rebuilt || before.has_placeholder_location())
            }
            _ => true,
        }
    }

    fn duplicates(&mut self) {
        let (Side::Observed(before), Side::Observed(after)) = (self.before, self.after) else { return };
        let [old, new] = [before, after].map(|table| BTreeSet::from_iter(table.duplicates()));
        for subject in new.difference(&old) {
            self.push(subject.clone(), Difference::Duplicated(true));
        }
        for subject in old.difference(&new).filter(|subject| after.dataset.has(subject)) {
            self.push(subject.clone(), Difference::Duplicated(false));
        }
    }

    fn crawler_mark(&mut self, subject: &Subject) {
        let Some(now) = self.after.facts().filter(|facts| !facts.sparse || facts.deprecated_by_crawler)
        else {
            return;
        };
        let marked = now.deprecated_by_crawler;
        let was_marked = match self.before {
            Side::Observed(table) => table.facts.deprecated_by_crawler,
            // A deprecated type accepts the crawler's mark. Losing the mark is a change only if the type
            // was deprecated because of it.
            Side::Governed(dataset) => {
                dataset.meaning.deprecated.as_ref().is_some_and(|why| marked || why == CRAWLER_DEPRECATION)
            }
        };
        if marked != was_marked {
            self.push(subject.clone(), Difference::CrawlerMark(marked));
        }
    }

    fn value(
        &mut self,
        subject: &Subject,
        attribute: Attribute,
        before: AttributeValue,
        after: AttributeValue,
    ) {
        let stated = |side: Side<'_>, value: &AttributeValue| !value.is_left_out() || side.denies(attribute);
        let comparable = self.between_types() || (stated(self.before, &before) && stated(self.after, &after));
        if comparable
            && !attribute.same(&before, &after)
            && !self.is_own_definition(subject, attribute, &after)
        {
            self.push(subject.clone(), Difference::Set { attribute, before, after });
        }
    }

    /// A comment that repeats the type's definition, as `repair --comments` writes it, agrees with the model.
    fn is_own_definition(&self, subject: &Subject, attribute: Attribute, observed: &AttributeValue) -> bool {
        let (Attribute::Description, Side::Governed(dataset), Side::Observed(_)) =
            (attribute, self.before, self.after)
        else {
            return false;
        };
        let definition = dataset.meaning_at(subject).and_then(|meaning| meaning.definition.as_deref());
        definition
            .zip(observed.as_text())
            .is_some_and(|(own, text)| mask_text(&as_comment(own, subject.column().is_some())) == text)
    }

    fn values(&mut self, subject: &Subject, before: AttributeValues, after: AttributeValues) {
        for ((attribute, before), (_, after)) in before.into_iter().zip(after) {
            self.value(subject, attribute, before, after);
        }
    }

    fn meaning(&mut self, subject: &Subject, before: &Meaning, after: &Meaning, renamed: bool) {
        if self.between_types() && before != after {
            let [before, after] = [before, after].map(|meaning| {
                let mut values = meaning.values();
                // The rename is the change; `formerly` only records it.
                values.retain(|(attribute, _)| !renamed || *attribute != Attribute::Formerly);
                values
            });
            self.values(subject, before, after);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::schema::format::TableFormat;
    use crate::core::testing::{dataset, iceberg_table, table, table_without_schema};
    use proptest::prelude::*;

    fn lines(before: Side<'_>, after: Side<'_>) -> Vec<String> {
        diff(before, after)
            .iter()
            .map(|change| format!("{}: {}", change.subject, change.describe(&[])))
            .collect()
    }

    fn between_types(before: &Dataset, after: &Dataset) -> Vec<String> {
        lines(Side::Governed(before), Side::Governed(after))
    }

    fn between_tables(before: &Table, after: &Table) -> Vec<String> {
        lines(Side::Observed(before), Side::Observed(after))
    }

    fn between(before: &str, after: &str) -> Vec<String> {
        between_tables(&table(before), &table(after))
    }

    fn any_type() -> impl Strategy<Value = String> {
        let plain =
            prop::sample::select(vec!["int", "string", "decimal(9,2)", "mystery"]).prop_map(String::from);
        plain.prop_recursive(3, 12, 3, |inner| {
            prop_oneof![
                inner.clone().prop_map(|items| format!("array<{items}>")),
                inner.clone().prop_map(|values| format!("map<string,{values}>")),
                prop::collection::vec(("[x-z]", inner), 1..4).prop_map(|members| {
                    format!(
                        "struct<{}>",
                        itertools::join(members.iter().map(|(name, it)| format!("{name}:{it}")), ",")
                    )
                })
            ]
        })
    }

    fn any_dataset() -> impl Strategy<Value = Dataset> {
        let columns = prop::collection::btree_map("[a-f]", any_type(), 0..5);
        let format = prop::option::of(prop::sample::select(TableFormat::ALL.to_vec()));
        (columns, format, any::<bool>()).prop_map(|(columns, format, has_meaning)| {
            let text = itertools::join(columns.iter().map(|(name, it)| format!("{name} {it}")), ", ");
            let mut built = dataset(&text).partitioned_by("a").with(|it| it.table_format = format);
            if has_meaning {
                for field in built.subjects().iter().skip(1) {
                    built = built.claiming(&field.field().to_string(), |it| it.formerly = vec!["x".into()]);
                }
            }
            built
        })
    }

    proptest! {
        #![proptest_config(crate::core::seeded(256))]

        #[test]
        fn a_state_against_itself_yields_nothing(governed in any_dataset()) {
            let observed = governed.clone().observed();
            let (governed, observed) = (Side::Governed(&governed), Side::Observed(&observed));
            for (before, after) in [(governed, governed), (governed, observed), (observed, observed)] {
                prop_assert_eq!(lines(before, after), [""; 0]);
            }
        }
    }

    #[test]
    fn a_difference_stands_once_at_the_deepest_path() {
        assert_eq!(
            between("a array<struct<x:struct<y:int>,z:int>>", "a array<struct<x:struct<y:date>,z:int>>"),
            ["db.t.a[].x.y: retyped from int to date"]
        );
    }

    #[test]
    fn a_removed_struct_is_one_change_whatever_it_held() {
        let before =
            dataset("a struct<x:struct<y:int>,z:int>").claiming("a.x.y", |it| it.required = Some(true));
        assert_eq!(
            between_types(&before, &dataset("a struct<z:int>")),
            ["db.t.a.x: removed (struct<y:int>)"]
        );
    }

    #[test]
    fn a_map_with_other_keys_is_retyped_as_a_whole() {
        assert_eq!(
            between("a map<int,int>", "a map<string,date>"),
            ["db.t.a: retyped from map<int,int> to map<string,date>"]
        );
    }

    #[test]
    fn formerly_turns_a_removal_and_an_addition_into_a_rename() {
        let (before, after) = (dataset("old int"), dataset("new int"));
        assert_eq!(between_types(&before, &after), ["db.t.old: removed (int)", "db.t.new: added (int)"]);
        let after = after.claiming("new", |it| it.formerly = vec!["old".into()]);
        assert_eq!(between_types(&before, &after), ["db.t.old: renamed to new"]);
    }

    #[test]
    fn changes_inside_a_renamed_member_go_by_its_old_name() {
        let after =
            dataset("a struct<new:struct<x:date>>").claiming("a.new", |it| it.formerly = vec!["old".into()]);
        assert_eq!(
            between_types(&dataset("a struct<old:struct<x:int>>"), &after),
            ["db.t.a.old: renamed to a.new", "db.t.a.old.x: retyped from int to date"]
        );
    }

    #[test]
    fn a_field_id_that_moves_to_a_new_name_is_a_rename() {
        let before = iceberg_table("a int, old int", &[1, 2], &[]);
        for former in [&[][..], &[("old", 2)]] {
            let after = iceberg_table("a int, new int", &[1, 2], former);
            assert_eq!(between_tables(&before, &after), ["db.t.old: renamed to new"]);
        }
    }

    #[test]
    fn a_reused_field_id_with_another_type_is_no_rename() {
        let (before, after) = (iceberg_table("old int", &[1], &[]), iceberg_table("new date", &[1], &[]));
        assert_eq!(between_tables(&before, &after), ["db.t.old: removed (int)", "db.t.new: added (date)"]);
    }

    #[test]
    fn a_rebuilt_tables_field_ids_prove_no_rename() {
        let before = iceberg_table("a int, old int", &[5, 2], &[]);
        let changes = between_tables(&before, &iceberg_table("a int, new int", &[1, 2], &[]));
        assert!(changes[0].starts_with("db.t.a: now Iceberg field 1, was 5"), "{changes:?}");
        assert_eq!(changes[1..], ["db.t.old: removed (int)", "db.t.new: added (int)"]);
    }

    #[test]
    fn reordered_columns_are_one_change_of_the_table() {
        assert_eq!(between("a int, b int, c int", "c int, a int, b int"), ["db.t: the order is now c, a, b"]);
    }

    #[test]
    fn inserting_or_removing_a_column_is_no_reordering() {
        assert_eq!(
            between("a int, b int", "a int, x int, b int"),
            ["db.t.x: inserted before other columns (int)"]
        );
        assert_eq!(between("a int, x int, b int", "a int, b int"), ["db.t.x: removed (int)"]);
    }

    #[test]
    fn a_column_before_the_partition_keys_counts_as_appended() {
        let [before, after] =
            ["a int, day date", "a int, x int, day date"].map(|it| dataset(it).partitioned_by("day"));
        assert_eq!(between_types(&before, &after), ["db.t.x: added (int)"]);
    }

    #[test]
    fn unknown_columns_are_not_reported_as_removed() {
        assert_eq!(
            between_tables(&table("a int"), &table_without_schema()),
            ["db.t: its schema can no longer be read"]
        );
    }

    #[test]
    fn meaning_is_compared_only_between_two_types() {
        let required = dataset("a int").claiming("a", |it| it.required = Some(true));
        assert_eq!(between_types(&required, &dataset("a int")), ["db.t.a: no longer required"]);
        assert_eq!(lines(Side::Governed(&required), Side::Observed(&table("a int"))), [""; 0]);
    }
}
