use super::checks::rule;
use super::evidence::Evidence;
use super::finding::Finding;
use super::input::TypeInput;
use crate::core::base::words::did_you_mean;
use crate::core::schema::attribute::Attribute;

rule!("owner-unknown", Meaning, Error, checks: [Type(check)]);

fn check(input: &TypeInput<'_>) -> Vec<Finding> {
    let Some(owners) = &input.policy.owners else { return Vec::new() };
    let named =
        input.dataset.meanings().filter_map(|(subject, meaning)| Some((subject, meaning.owner.as_ref()?)));
    named
        .filter(|(_, owner)| !owners.contains(owner))
        .map(|(subject, owner)| {
            RULE.finding(subject, format!("`{owner}` is not among the owners in purport.yaml"))
                .with_evidence(Evidence::texts(Some(owner.to_string()), None))
                .hint(did_you_mean(owner, owners))
                .at(Attribute::Owner)
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::model::policy::Policy;
    use crate::core::rules::testing::*;
    use crate::core::schema::dataset::Dataset;

    fn owned_by(owner: &str) -> Dataset {
        dataset("a int").claiming("a", |it| it.owner = Some(owner.into()))
    }

    #[test]
    fn an_owner_must_be_on_the_list_in_any_case() {
        let policy = Policy { owners: Some(vec!["finance".into()]), ..Policy::default() };
        RULE.on_type_under(&policy, owned_by("finanse"))
            .assert_one(Error, "db.t.a", "`finanse` is not among the owners")
            .assert_hint("finance");
        RULE.on_type_under(&policy, owned_by("Finance")).assert_none();
    }

    #[test]
    fn without_a_list_any_owner_is_fine() {
        RULE.on_type(owned_by("anyone")).assert_none();
    }
}
