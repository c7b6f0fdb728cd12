use super::checks::rule;
use super::finding::Finding;
use super::input::TypeInput;
use crate::core::base::name::Name;
use crate::core::base::words::{did_you_mean, joined};
use crate::core::schema::attribute::Attribute;

rule!("sensitivity-unknown", Model, Error, checks: [Type(check)]);

fn check(input: &TypeInput<'_>) -> Vec<Finding> {
    let policy = input.policy;
    let unknown = input.dataset.meanings().filter_map(|(subject, meaning)| {
        let level = meaning.sensitivity.as_ref().filter(|level| policy.sensitivity_rank(level).is_none())?;
        let finding =
            RULE.finding(subject, format!("`{level}` is not one of {}", joined(&policy.sensitivities)));
        Some(
            finding
                .hint(did_you_mean(level, &policy.sensitivities))
                .at(Attribute::Sensitivity)
                .about(Name::lower(level)),
        )
    });
    unknown.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    #[test]
    fn a_level_must_be_one_of_the_policys_in_any_case() {
        let marked = |level: &str| dataset("a int").claiming("a", |it| it.sensitivity = Some(level.into()));
        RULE.on_type(marked("personel"))
            .assert_one(Error, "db.t.a", "`personel` is not one of public")
            .assert_hint("personal");
        RULE.on_type(marked("Personal")).assert_none();
    }
}
