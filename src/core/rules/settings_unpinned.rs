use super::checks::rule;
use super::finding::{Anchor, Finding};
use super::input::TableInput;
use crate::core::base::name::Name;
use crate::core::base::secrets::MASK;
use crate::core::base::severity::Severity;
use crate::core::base::subject::Subject;
use crate::core::base::words::some_of;
use crate::core::model::policy::Policy;
use crate::core::schema::format::TableFormat;
use crate::core::schema::read_settings::ReadSettings;
use crate::core::schema::sql_text::is_overmasked;

rule!("settings-unpinned", Catalog, Info, checks: [Table(check), Repository(check_format)]);

fn check_format(policy: &Policy) -> Option<Finding> {
    if policy.pins_settings() {
        return None;
    }
    let message = "under `format: 1`, a changed delimiter, table format or view passes the audit";
    let finding = RULE.finding(Subject::of_database(&Name::new("format")), message);
    let hint = "run `purport adopt --pin`, read its diff, and commit".to_owned();
    Some(
        finding
            .outside_lake()
            .anchored(Anchor::Policy("format"))
            .with_severity(Severity::Error)
            .hint(Some(hint)),
    )
}

fn some_keys(settings: &ReadSettings) -> String {
    some_of(&Vec::from_iter(settings.iter().map(|(key, _)| key)), 4)
}

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    let Some((governed, table)) = input.governed.zip(input.observed) else { return Vec::new() };
    let (observed, mut gaps) = (&table.dataset, Vec::new());
    if let Some(format) =
        observed.table_format.filter(|format| *format != TableFormat::Hive && governed.table_format.is_none())
    {
        gaps.push(format!("its `table_format` ({})", format.word()));
    }
    match (&governed.read_settings, &observed.read_settings) {
        (None, Some(settings)) if !settings.is_empty() => {
            gaps.push(format!("its `read_settings` ({})", some_keys(settings)));
        }
        (Some(own), Some(settings)) if own.unmasked_by(settings) != *own => {
            gaps.push(format!("the read settings that the type holds as {MASK}"))
        }
        _ => {}
    }
    if !table.facts.unpinned_settings.is_empty() {
        gaps.push(format!(
            "the read settings among its parameters ({})",
            some_keys(&table.facts.unpinned_settings)
        ));
    }
    match (&governed.view_sql, &observed.view_sql) {
        (None, Some(_)) => gaps.push("its query (`view_sql`)".to_owned()),
        (Some(own), Some(query)) if is_overmasked(own, query, None) => {
            gaps.push(format!("the part of its query that the type holds as {MASK}"));
        }
        _ => {}
    }
    if governed.target.is_none() && observed.target.is_some() {
        gaps.push("its `target`".to_owned());
    }
    if governed.has_placeholder_location() {
        gaps.push("its `location`, for which the type holds Spark's placeholder".to_owned());
    }
    if table.facts.is_overridden {
        gaps.push(
            "the columns in its definition, which differ from the `Columns` that the type follows".to_owned(),
        );
    }
    let finding = || {
        RULE.finding(input.subject(), format!("audits do not check {}", gaps.join(", nor ")))
            .hint(Some("`purport adopt --pin` adds what is missing".to_owned()))
    };
    Vec::from_iter((!gaps.is_empty()).then(finding))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    #[test]
    fn read_settings_that_the_type_lacks_are_noted() {
        let delimited = || dataset("a int").with_setting("field.delim", ",");
        RULE.on_table(dataset("a int"), delimited())
            .assert_one(Info, "db.t", "`read_settings` (field.delim)")
            .assert_hint("adopt --pin");
        RULE.on_table(delimited(), delimited()).assert_none();
    }

    #[test]
    fn a_table_format_that_the_type_lacks_is_noted_unless_it_is_hive() {
        let of_format = |format| dataset("a int").with(|it| it.table_format = Some(format));
        RULE.on_table(dataset("a int"), of_format(TableFormat::Delta)).assert_one(
            Info,
            "db.t",
            "`table_format` (delta)",
        );
        RULE.on_table(dataset("a int"), of_format(TableFormat::Hive)).assert_none();
    }

    #[test]
    fn a_masked_setting_is_noted_once_the_catalog_shows_its_value() {
        let set_to = |value| dataset("a int").with_setting("field.delim", value);
        RULE.on_table(set_to(MASK), set_to(",")).assert_one(Info, "db.t", "holds as ****");
        RULE.on_table(set_to(MASK), set_to(MASK)).assert_none();
    }
}
