//! Another copy of the lake, such as staging, and how its names map to the model's.

use super::database_map::DatabaseMap;
use crate::core::base::name::{Name, TableId, Text};
use crate::core::schema::format::normal_location;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Environment {
    pub name: Text,
    pub catalog_branch: String,
    pub databases: DatabaseMap,
    /// The start of a location there and in the model.
    pub locations: Vec<(Text, Text)>,
}

/// The rest of `location`, with a slash at its end, if it begins with `start`.
fn after_start(location: &str, start: &str) -> Option<String> {
    let start = start.replacen("s3a://", "s3://", 1).replacen("s3n://", "s3://", 1);
    (normal_location(location).into_owned() + "/").strip_prefix(&start).map(str::to_owned)
}

impl Environment {
    pub fn table_in_model(&self, id: &TableId) -> TableId {
        TableId::new(&self.databases.in_model(&id.database), &id.table)
    }

    /// Whether the map gives this database of the model another name there, so that under this one it is
    /// production's.
    pub fn is_productions(&self, database: &Name) -> bool {
        self.databases.in_model(database) == *database && self.databases.there(database) != *database
    }

    /// Whether `location` lies under the environment's own side of an entry, or else under production's.
    /// Returns `None` if `locations` does not speak of it.
    pub fn owns_location(&self, location: &str) -> Option<bool> {
        let starts = self.locations.iter().flat_map(|(there, model)| [(there, true), (model, false)]);
        let matching = starts.filter(|(start, _)| after_start(location, start).is_some());
        matching.max_by_key(|(start, is_own)| (start.len(), *is_own)).map(|(_, is_own)| is_own)
    }

    /// `text` is a location or a read setting of a table in the model's `database`.
    pub fn location_in_model(&self, text: &str, database: &Name) -> Text {
        let starts =
            self.locations.iter().filter_map(|(there, model)| Some((model, after_start(text, there)?)));
        let moved = starts.min_by_key(|(_, rest)| rest.len()).map(|(model, rest)| {
            let whole = format!("{model}{rest}");
            if text.ends_with('/') { whole } else { whole.trim_end_matches('/').to_owned() }
        });
        // Only the table's own database is looked for, since a folder such as `stg_orders` may be a table's.
        let segment = |segment: &str| {
            let name = segment.split('.').next().unwrap_or(segment);
            let is_own =
                Name::new(name) != *database && self.databases.in_model(&Name::new(name)) == *database;
            if is_own {
                format!("{}{}", database.as_str(), &segment[name.len()..])
            } else {
                segment.to_owned()
            }
        };
        itertools::join(moved.as_deref().unwrap_or(text).split('/').map(segment), "/").into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn staging() -> Environment {
        let pairs =
            |pairs: &[(&str, &str)]| pairs.iter().map(|(a, b)| (Text::from(*a), Text::from(*b))).collect();
        Environment {
            databases: DatabaseMap(pairs(&[("stg_*", "*"), ("stg_shop", "sales")])),
            locations: pairs(&[("s3://stg/", "s3://lake/"), ("s3://stg/raw/", "s3://raw/")]),
            ..Environment::default()
        }
    }

    #[test]
    fn the_longest_start_and_the_tables_own_database_are_mapped() {
        for (there, in_model) in [
            ("s3a://stg/stg_web.db/stg_visits", "s3://lake/web.db/stg_visits"),
            ("s3://stg/raw/${day}/", "s3://raw/${day}/"),
            ("s3://stg", "s3://lake"),
            ("s3://stg-2/a/", "s3://stg-2/a/"),
            ("/", "/"),
        ] {
            assert_eq!(staging().location_in_model(there, &Name::new("web")), in_model);
        }
    }
}
