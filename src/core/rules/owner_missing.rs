use super::checks::rule;
use super::finding::Finding;
use super::input::TableInput;

rule!("owner-missing", Meaning, Info, checks: [Table(check)]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    input.when(input.governed.is_some() && input.owner.is_none(), &RULE, "the type has no owner")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    #[test]
    fn a_type_needs_an_owner() {
        RULE.on_table(dataset("a int"), table("a int")).assert_one(Info, "db.t", "has no owner");
        RULE.on_table(dataset("a int").with(|it| it.meaning.owner = Some("sales".into())), table("a int"))
            .assert_none();
    }

    #[test]
    fn a_table_without_a_type_needs_none() {
        RULE.on_table(None, table("a int")).assert_none();
    }
}
