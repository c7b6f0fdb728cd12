use super::checks::rule;
use super::finding::Finding;
use super::input::TableInput;
use crate::core::schema::diff::Difference;

rule!("dataset-deprecated", Drift, Error, checks: [Table(check)], is: [Dated, ComparesWithType]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    input.each_change(|change| {
        let message = "a crawler marked the table DEPRECATED_BY_CRAWLER: its data is gone";
        (change.what == Difference::CrawlerMark(true))
            .then(|| RULE.finding(input.subject(), message).affecting_inside())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    #[test]
    fn a_crawlers_mark_is_an_error_unless_the_type_is_deprecated_too() {
        let marked = || table("a int").with_facts(|it| it.deprecated_by_crawler = true);
        RULE.on_table(dataset("a int"), marked()).assert_one(Error, "db.t", "DEPRECATED_BY_CRAWLER");
        RULE.on_table(dataset("a int").with(|it| it.meaning.deprecated = Some("old".into())), marked())
            .assert_none();
    }
}
