//! Table formats and locations.

use std::borrow::Cow;

use crate::core::base::keywords::keywords;

keywords! {
    pub enum TableFormat {
        Hive = "hive",
        Iceberg = "iceberg",
        Delta = "delta",
        Hudi = "hudi",
    }
}

impl TableFormat {
    /// Whether the table's own log says how to read it, so that its serde and classification in Glue
    /// are placeholders.
    pub fn has_own_metadata(self) -> bool {
        matches!(self, Self::Iceberg | Self::Delta)
    }

    /// What to say of a table that had this format and now has the `other`.
    pub fn describe_change_to(self, other: Self) -> String {
        let name = |format| match format {
            Self::Hive => "a plain Hive table",
            Self::Iceberg => "an Iceberg table",
            Self::Delta => "a Delta table",
            Self::Hudi => "a Hudi table",
        };
        match other {
            Self::Hive => format!("is no longer {}, and is read as {}", name(self), name(other)),
            _ => format!("became {}", name(other)),
        }
    }
}

/// One spelling for the locations that name the same place.
pub fn normal_location(location: &str) -> Cow<'_, str> {
    let location = location.trim_end_matches('/');
    match location.strip_prefix("s3a://").or_else(|| location.strip_prefix("s3n://")) {
        Some(rest) => format!("s3://{rest}").into(),
        None => location.into(),
    }
}

/// Spark writes such a location where Hive could not read the table, and keeps the real one elsewhere.
pub fn is_placeholder_location(location: &str) -> bool {
    location.trim_end_matches('/').ends_with("__PLACEHOLDER__")
}

/// dbt writes each build of a table into a new folder that is named by a UUID. Returns the folder above such a one.
pub fn above_run_folder(location: &str) -> Option<&str> {
    let (parent, last) = location.trim_end_matches('/').rsplit_once('/')?;
    let is_hex = |part: &str| part.bytes().all(|byte| byte.is_ascii_hexdigit());
    (last.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && last.split('-').all(is_hex)).then_some(parent)
}

/// Whether the two locations are those of two builds of one table.
pub fn are_runs_of_one_table(a: &str, b: &str) -> bool {
    above_run_folder(a)
        .zip(above_run_folder(b))
        .is_some_and(|(a, b)| normal_location(a) == normal_location(b))
}
