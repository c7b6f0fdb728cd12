use super::checks::rule;
use super::finding::Finding;
use super::input::TableInput;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::dataset::Dataset;

rule!("meaning-unconfirmed", Meaning, Warning, checks: [Table(check)]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    let meanings = input.governed.into_iter().flat_map(Dataset::meanings);
    meanings
        .filter_map(|(subject, meaning)| {
            let why = meaning.unconfirmed.as_ref()?.trim();
            Some(
                RULE.finding(subject, format!("nobody has confirmed its meaning: {why}"))
                    .at(Attribute::Unconfirmed),
            )
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    #[test]
    fn a_meaning_is_a_warning_only_while_it_is_marked_unconfirmed() {
        let defined = || dataset("a int").claiming("a", |it| it.definition = Some("Cents".into()));
        let marked = defined().claiming("a", |it| it.unconfirmed = Some("was a string".into()));
        RULE.on_table(marked, table("a int")).assert_one(
            Warning,
            "db.t.a",
            "confirmed its meaning: was a string",
        );
        RULE.on_table(defined(), table("a int")).assert_none();
    }
}
