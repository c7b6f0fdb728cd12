use super::TableInput;
use super::checks::rule;
use super::finding::Finding;
use crate::core::base::words::some_of;

rule!("lineage-unknown", Catalog, Info, checks: [Table(check)]);

fn check(input: &TableInput<'_>) -> Vec<Finding> {
    // A link into an account that is not imported is the usual case, and no gap in this catalog.
    let Some(state) = input.view.filter(|state| !state.unknown.is_empty() && !state.view.is_link()) else {
        return Vec::new();
    };
    vec![
        RULE.finding(
            input.subject(),
            format!("its lineage is not fully known: {}", some_of(&state.unknown, 3)),
        ),
    ]
}
