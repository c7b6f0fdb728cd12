use super::TypeCase;
use super::rule::rule;
use crate::core::attribute::Attribute;
use crate::core::finding::Finding;
use crate::core::words::did_you_mean;

rule!("owner-unknown", Meaning, Error, Text, Type(check));

fn check(case: &TypeCase<'_>) -> Vec<Finding> {
    let Some(owners) = &case.model.policy.owners else { return Vec::new() };
    let named =
        case.dataset.meanings().filter_map(|(subject, meaning)| Some((subject, meaning.owner.as_ref()?)));
    named
        .filter(|(_, owner)| !owners.iter().any(|known| known.eq_ignore_ascii_case(owner)))
        .map(|(subject, owner)| {
            RULE.finding(subject, format!("`{owner}` is not among the owners in purport.yaml"))
                .evidence(Some(owner.to_string()), None)
                .hint(did_you_mean(owner, owners))
                .at(Attribute::Owner)
        })
        .collect()
}
