use super::TableInput;
use super::checks::rule;
use super::finding::Finding;
use crate::core::lineage::sensitive_changes::unlabelled_personal_fields;

rule!("sensitivity-missing", Meaning, Info, checks: [Table(check)], is: [InDigests]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    let (Some((table, meaning)), mut findings) = (input.observed.zip(input.meaning), Vec::new()) else {
        return Vec::new();
    };
    for (column, hive_type) in table.columns() {
        let Some(hive_type) = hive_type else { continue };
        for (subject, why) in unlabelled_personal_fields(input.id, (&column.name, &[]), hive_type, meaning) {
            findings.push(RULE.finding(subject, format!("it has no sensitivity of its own, and {why}")));
        }
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::core::rules::testing::*;

    #[test]
    fn a_personal_name_needs_a_label_of_its_own_or_a_personal_one() {
        let contact = || dataset("contact struct<email:string>");
        let of_table = |level: &str| contact().with(|it| it.meaning.sensitivity = Some(level.into()));
        RULE.on_table(None, contact()).assert_one(Info, "db.t.contact.email", "an email address");
        RULE.on_table(of_table("internal"), contact()).assert_one(
            Info,
            "db.t.contact.email",
            "no sensitivity",
        );
        RULE.on_table(of_table("restricted"), contact()).assert_none();
        RULE.on_table(contact().claiming("contact", |it| it.sensitivity = Some("public".into())), contact())
            .assert_none();
    }
}
