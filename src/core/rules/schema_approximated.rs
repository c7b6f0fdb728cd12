use super::checks::rule;
use super::finding::Finding;
use super::input::TableInput;
use crate::core::base::subject::{Path, Subject};
use crate::core::base::words::{shortened, some_of};
use crate::core::schema::dataset::Element;
use crate::core::schema::hive::{HiveType, distinct};
use crate::core::schema::table::Table;

rule!("schema-approximated", Catalog, Info, checks: [Table(check)]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    input.observed.map(approximations).unwrap_or_default()
}

/// The parts of the table's schema that cannot be fully checked. `adopt` reports these too.
pub fn approximations(table: &Table) -> Vec<Finding> {
    if let Some(why) = table.facts.unknown_schema {
        return vec![RULE.finding(table.dataset.subject(), format!("its columns are unknown: {why}"))];
    }
    let of_column = |(column, hive_type): (&Element, Option<&HiveType>)| {
        let mut gaps = Vec::new();
        hive_type?.walk(&mut |path, inner| {
            let place = || if path.is_empty() { String::new() } else { format!("at {}, ", Path(path)) };
            gaps.extend(gap(inner).map(|gap| place() + &gap));
        });
        (!gaps.is_empty())
            .then(|| RULE.finding(Subject::of_field(&table.dataset.id, &column.name, &[]), some_of(&gaps, 4)))
    };
    let unlisted = &table.facts.unlisted_avro_fields;
    let of_table = (!unlisted.is_empty()).then(|| {
        let message = format!(
            "its Avro schema has fields that Glue does not list as columns, and that are not checked: {}",
            some_of(unlisted, 8)
        );
        RULE.finding(table.dataset.subject(), message)
    });
    of_table.into_iter().chain(table.columns().filter_map(of_column)).collect()
}

fn gap(hive_type: &HiveType) -> Option<String> {
    Some(match hive_type {
        HiveType::Map(..) => "a map's keys are data, so the catalog cannot list them".to_owned(),
        HiveType::Union(_) => "a union's choices are compared as a whole".to_owned(),
        HiveType::Unparsed(text) if text.as_str().is_empty() => "the catalog gives no type".to_owned(),
        HiveType::Unparsed(text) => {
            format!("`{}` is not a Hive type and is compared as text", shortened(text.as_str(), 60))
        }
        HiveType::Struct(members) if members.is_empty() => {
            "an empty struct says nothing of its members".to_owned()
        }
        HiveType::Struct(members) if distinct(members).count() < members.len() => {
            "a member's name occurs twice, and the first counts".to_owned()
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    #[test]
    fn a_map_is_noted_with_its_path_and_a_struct_is_not() {
        RULE.on_table(None, table("a struct<m:map<string,int>>")).assert_one(
            Info,
            "db.t.a",
            "at m, a map's keys are data",
        );
        RULE.on_table(None, table("a struct<m:array<int>>")).assert_none();
    }

    #[test]
    fn unknown_columns_are_noted_with_the_reason() {
        RULE.on_table(None, table_without_schema()).assert_one(
            Info,
            "db.t",
            "its columns are unknown: it is a link",
        );
    }

    #[test]
    fn avro_fields_that_glue_does_not_list_are_noted() {
        RULE.on_table(None, table("a int").with_facts(|it| it.unlisted_avro_fields = names("b"))).assert_one(
            Info,
            "db.t",
            "not checked: b",
        );
    }
}
