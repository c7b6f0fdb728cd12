//! What a change does to existing queries, and to the files already written. After the Athena user
//! guide's "Handle schema updates"; what it does not document is unknown.

use Effect::{Breaking, Safe, Unknown};

use super::difference::Difference;
use crate::core::base::keywords::keywords;
use crate::core::base::subject::{Step, Subject};
use crate::core::schema::attribute::Attribute;
use crate::core::schema::attribute_value::AttributeValue;
use crate::core::schema::column_access::ColumnAccess;
use crate::core::schema::hive::{HiveType, Primitive};
use crate::core::schema::rejected_members::is_rejected_member_name;

keywords! {
    pub enum Effect {
        Safe = "safe",
        Unknown = "unknown",
        Breaking = "breaking",
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Impact {
    pub queries: Effect,
    pub files: Effect,
}

/// What decides whether a table's existing files can still be read after a change.
#[derive(Clone, Copy, Default)]
pub(super) struct FileReading {
    pub access: ColumnAccess,
    pub allows_widening: bool,
}

impl Impact {
    pub fn worst(self) -> Effect {
        self.queries.max(self.files)
    }

    pub(super) fn of(subject: &Subject, what: &Difference, reading: FileReading) -> Self {
        let access = reading.access;
        let is_table = subject.column().is_none();
        let files = |by_position, by_name| match access {
            ColumnAccess::ByFieldId => Safe,
            _ if !subject.inner().is_empty() => Unknown,
            ColumnAccess::ByPosition => by_position,
            ColumnAccess::ByName => by_name,
            ColumnAccess::Unknown if by_position == by_name => by_name,
            ColumnAccess::Unknown => Unknown,
        };
        let (queries, files) = match what {
            Difference::Added { .. } if is_table => (Safe, Safe),
            Difference::Removed { .. } | Difference::Renamed { .. } if is_table => (Breaking, Safe),
            Difference::Added { inserted, hive_type } => (
                effect_of_member_names(subject, hive_type.as_ref()),
                files(if *inserted { Breaking } else { Safe }, Safe),
            ),
            Difference::Removed { .. } => (Breaking, files(Breaking, Safe)),
            Difference::Renamed { .. } => (Breaking, files(Safe, Breaking)),
            Difference::Reordered { .. } if is_table => (Safe, files(Breaking, Safe)),
            Difference::Reordered { .. } => (Safe, files(Unknown, Unknown)),
            Difference::Retyped { before, after } if before.widens_to(after) => {
                let effect =
                    if reading.allows_widening && is_documented_widening(before) { Safe } else { Unknown };
                (Safe, files(effect, effect))
            }
            Difference::Retyped { .. } => (Breaking, Unknown),
            Difference::Set {
                before: AttributeValue::Settings(before),
                after: AttributeValue::Settings(after),
                ..
            } if !before.only_grows_to(after) => (Unknown, Breaking),
            Difference::Duplicated(true) | Difference::HasMetadataLocation(false) => (Breaking, Safe),
            Difference::Duplicated(false) | Difference::HasMetadataLocation(true) => (Safe, Safe),
            Difference::Unchecked(_) => (Unknown, Unknown),
            Difference::Set { attribute, before, after } => {
                of_attribute(*attribute, !before.is_left_out() && !after.is_left_out())
            }
            Difference::CrawlerMark(true) => (Breaking, Unknown),
            Difference::SchemaReadable(_) | Difference::FieldId { .. } => (Unknown, Unknown),
            Difference::Listed(_) | Difference::CrawlerMark(false) => (Safe, Safe),
        };
        Self { queries, files }
    }
}

/// A new field harms no query, unless it brings a member name that Athena rejects.
fn effect_of_member_names(subject: &Subject, hive_type: Option<&HiveType>) -> Effect {
    let is_rejected = subject.inner().last().and_then(Step::name).is_some_and(is_rejected_member_name);
    if is_rejected || hive_type.is_some_and(|added| !added.rejected_members().is_empty()) {
        Unknown
    } else {
        Safe
    }
}

fn is_documented_widening(from: &HiveType) -> bool {
    matches!(from.primitive(), Some(Primitive::Integer { .. } | Primitive::Float))
}

/// `replaced`: one value gave way to another, rather than a key being added or dropped.
fn of_attribute(attribute: Attribute, replaced: bool) -> (Effect, Effect) {
    match attribute {
        Attribute::PartitionKeys if replaced => (Unknown, Breaking),
        Attribute::Kind | Attribute::TableFormat | Attribute::Serde | Attribute::Classification
            if replaced =>
        {
            (Unknown, Unknown)
        }
        Attribute::Location if replaced => (Safe, Unknown),
        Attribute::ViewSql | Attribute::Target if replaced => (Unknown, Safe),
        // A query may lean on any of these claims.
        Attribute::PrimaryKey | Attribute::Required | Attribute::AllowedValues | Attribute::References
            if replaced =>
        {
            (Unknown, Safe)
        }
        _ => (Safe, Safe),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::schema::dataset::Dataset;
    use crate::core::schema::diff::{Side, diff};
    use crate::core::testing::dataset;

    fn impact(before: &Dataset, after: &Dataset) -> Impact {
        let changes = diff(Side::Governed(before), Side::Governed(after));
        assert_eq!(changes.len(), 1, "{changes:?}");
        changes[0].impact
    }

    /// The effect on queries, then on files that are read by position, by name, by field id and in an unknown way.
    fn effects(before: &str, after: Dataset) -> (Effect, [Effect; 4]) {
        let impacts = ["csv", "json", "iceberg", "other"]
            .map(|format| impact(&dataset(before).classified(format), &after.clone().classified(format)));
        assert!(impacts.iter().all(|it| it.queries == impacts[0].queries), "{impacts:?}");
        (impacts[0].queries, impacts.map(|it| it.files))
    }

    #[test]
    fn appending_a_column_is_always_safe() {
        assert_eq!(effects("a int", dataset("a int, b int")), (Safe, [Safe; 4]));
    }

    #[test]
    fn moving_columns_breaks_files_that_are_read_by_position() {
        let files = [Breaking, Safe, Safe, Unknown];
        assert_eq!(effects("a int", dataset("b int, a int")), (Safe, files));
        assert_eq!(effects("a int, b int", dataset("b int, a int")), (Safe, files));
        assert_eq!(effects("a int, b int", dataset("b int")), (Breaking, files));
    }

    #[test]
    fn a_rename_breaks_queries_and_files_that_are_read_by_name() {
        let renamed = dataset("b int").claiming("b", |it| it.formerly = vec!["a".into()]);
        assert_eq!(effects("a int", renamed), (Breaking, [Safe, Breaking, Safe, Unknown]));
    }

    #[test]
    fn a_new_struct_member_is_known_to_be_safe_only_with_field_ids() {
        assert_eq!(
            effects("a struct<x:int>", dataset("a struct<x:int,y:int>")),
            (Safe, [Unknown, Unknown, Safe, Unknown])
        );
    }

    #[test]
    fn widening_is_safe_and_narrowing_breaks_queries() {
        assert_eq!(effects("a int", dataset("a bigint")), (Safe, [Safe; 4]));
        assert_eq!(effects("a bigint", dataset("a int")), (Breaking, [Unknown; 4]));
    }

    #[test]
    fn widening_parquet_is_known_to_be_safe_only_in_a_partitioned_table() {
        let files = |keys| {
            let [before, after] = ["a int, day date", "a bigint, day date"]
                .map(|it| dataset(it).classified("parquet").partitioned_by(keys));
            impact(&before, &after).files
        };
        assert_eq!([files("day"), files("")], [Safe, Unknown]);
    }
}
