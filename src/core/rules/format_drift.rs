use super::checks::rule;
use super::evidence::Evidence;
use super::finding::Finding;
use super::input::TableInput;
use crate::core::schema::attribute::Attribute;

rule!("format-drift", Drift, Error, checks: [Table(check)], is: [Dated, ComparesWithType]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    let formats = input
        .governed
        .and_then(|it| it.table_format)
        .zip(input.observed.and_then(|it| it.dataset.table_format));
    let conversion = |_: &str, _: Option<&str>| {
        formats.map(|(old, new)| format!("the table {}", old.describe_change_to(new))).unwrap_or_default()
    };
    // A new table format implies a new serde, so only the format is reported.
    if let Some(converted) =
        input.each_differing(Attribute::TableFormat, &RULE, Evidence::names, conversion).pop()
    {
        return vec![converted];
    }
    let differing = |attribute| {
        input
            .each_differing(attribute, &RULE, Evidence::names, |_, _| format!("the {attribute} differs"))
            .pop()
    };
    let finding = match (differing(Attribute::Classification), differing(Attribute::Serde)) {
        (Some(label), Some(serde)) => {
            let (label, serde) = (label.values(), serde.values());
            let both = |label: Option<String>, serde: Option<String>| {
                Some(format!(
                    "{} ({})",
                    label.as_deref().unwrap_or("none"),
                    serde.as_deref().unwrap_or("no serde")
                ))
            };
            RULE.finding(input.subject(), "the classification and the serde differ")
                .with_evidence(Evidence::names(
                    both(label.governed, serde.governed),
                    both(label.observed, serde.observed),
                ))
                .at(Attribute::Classification)
        }
        (Some(one), None) | (None, Some(one)) => one,
        (None, None) => return Vec::new(),
    };
    vec![finding]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;
    use crate::core::schema::dataset::Dataset;
    use crate::core::schema::format::TableFormat;

    fn stored(classification: &str, serde: &str) -> Dataset {
        dataset("a int").classified(classification).with(|it| it.serde = Some(serde.into()))
    }

    #[test]
    fn another_serde_is_an_error_if_the_type_states_one() {
        RULE.on_table(stored("csv", "Lazy"), stored("csv", "Open")).assert_one(
            Error,
            "db.t",
            "the serde differs",
        );
        RULE.on_table(dataset("a int").classified("csv"), stored("csv", "Open")).assert_none();
    }

    #[test]
    fn a_new_classification_and_serde_make_one_finding() {
        RULE.on_table(stored("csv", "Lazy"), stored("orc", "Orc"))
            .assert_one(Error, "db.t", "the classification and the serde differ")
            .assert_values(Some("csv (Lazy)"), Some("orc (Orc)"));
    }

    #[test]
    fn a_new_table_format_is_reported_instead_of_its_serde() {
        let governed = stored("csv", "Lazy").with(|it| it.table_format = Some(TableFormat::Hive));
        let observed = stored("parquet", "Parquet").with(|it| it.table_format = Some(TableFormat::Hudi));
        RULE.on_table(governed, observed).assert_one(Error, "db.t", "became a Hudi table");
    }
}
