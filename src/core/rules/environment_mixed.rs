use super::checks::rule;
use super::evidence::Evidence;
use super::finding::Finding;
use super::input::TableInput;
use crate::core::base::name::Text;
use crate::core::base::words::joined;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::dataset::Kind;

rule!("environment-mixed", Catalog, Warning, checks: [Table(check)]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    let Some(table) = input.observed else { return Vec::new() };
    let Some(uses) = &table.facts.production_uses else { return Vec::new() };
    let mut used = Vec::new();
    // A view stores no data, and a link shows the location of its target.
    if !matches!(table.dataset.kind, Some(Kind::View | Kind::Link)) {
        let governed = input.governed.and_then(|dataset| dataset.location.as_ref());
        let is_governed = |own: &&Text| governed.is_some_and(|it| Attribute::Location.same_text(it, own));
        let locations = uses.locations.iter().chain(uses.unmapped_location.iter().filter(is_governed));
        used.extend(locations.map(|location| format!("location {location}")));
    }
    used.extend(uses.databases.iter().map(|database| format!("database {database}")));
    if used.is_empty() {
        return Vec::new();
    }
    let used = joined(used);
    let finding = RULE.finding(input.subject(), format!("it uses production's {used}"));
    vec![finding.with_evidence(Evidence::texts(None, Some(used)))]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;
    use crate::core::schema::table::ProductionUses;

    #[test]
    fn a_location_that_nothing_maps_is_productions_only_if_the_type_has_it() {
        let at = |location: &str| dataset("a int").with(|it| it.location = Some(location.into()));
        let staged = |location: &str| {
            let uses = ProductionUses { unmapped_location: Some(location.into()), ..Default::default() };
            at(location).observed().with_facts(|it| it.production_uses = Some(uses.into()))
        };
        RULE.on_table(at("s3://lake/t"), staged("s3://lake/t/")).assert_one(
            Warning,
            "db.t",
            "location s3://lake/t/",
        );
        RULE.on_table(at("s3://lake/t"), staged("s3://other/t/")).assert_none();
        RULE.on_table(at("s3://lake/t"), at("s3://lake/t")).assert_none();
    }
}
