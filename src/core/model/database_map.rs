//! How the databases of a source or an environment are named in the model.

use itertools::Itertools;

use crate::core::base::name::{Name, Text};

/// Each database's name there and in the model, in lower case. One `*` may stand in both.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct DatabaseMap(pub Vec<(Text, Text)>);

/// `name` rewritten by the first pair that names it, or else by the first whose pattern matches it.
fn rewritten<'p>(name: &Name, pairs: impl Iterator<Item = (&'p Text, &'p Text)> + Clone) -> Name {
    let name = name.to_lower();
    let exact = pairs.clone().find(|(from, _)| *from == name.as_str()).map(|(_, to)| to.to_string());
    let by_pattern = || {
        pairs.clone().find_map(|(from, to)| {
            let (start, end) = from.split_once('*')?;
            Some(to.replace(
                '*',
                name.as_str().strip_prefix(start)?.strip_suffix(end).filter(|it| !it.is_empty())?,
            ))
        })
    };
    exact.or_else(by_pattern).map_or(name.clone(), |new| Name::new(&new))
}

impl DatabaseMap {
    /// A database that no entry matches keeps its name.
    pub fn in_model(&self, database: &Name) -> Name {
        rewritten(database, self.0.iter().map(|(there, model)| (there, model)))
    }

    /// The name that a database of the model has there, going by the map alone.
    pub fn there(&self, database: &Name) -> Name {
        rewritten(database, self.0.iter().map(|(there, model)| (model, there)))
    }

    /// What is wrong with the map, and the next step.
    pub fn fault(&self) -> Option<(String, &'static str)> {
        if let Some(fault) = empty_side(&self.0) {
            return Some(fault);
        }
        let stars = |name: &str| name.matches('*').count();
        if let Some((there, model)) =
            self.0.iter().find(|(there, model)| stars(there) != stars(model) || stars(there) > 1)
        {
            return Some((
                format!("`{there}: {model}` could send two databases to one name"),
                "put one `*` in both names, or in neither",
            ));
        }
        let twice = self.0.iter().map(|(_, model)| model).duplicates().next()?;
        Some((format!("it sends two databases to the name {twice}"), "keep one of the two entries"))
    }
}

/// The fault of a pair that lacks a side, and the next step.
pub fn empty_side(pairs: &[(Text, Text)]) -> Option<(String, &'static str)> {
    let (there, model) =
        pairs.iter().find(|(there, model)| there.trim().is_empty() || model.trim().is_empty())?;
    Some((
        format!("`{there}: {model}` has an empty side"),
        "write its name there, then its name in the model",
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exact_name_wins_over_a_pattern() {
        let map = DatabaseMap(vec![("stg_*".into(), "*".into()), ("stg_shop".into(), "sales".into())]);
        let names =
            ["STG_web", "stg_shop", "stg_", "shared"].map(|name| map.in_model(&Name::new(name)).to_string());
        assert_eq!(names, ["web", "sales", "stg_", "shared"]);
        assert_eq!(
            ["sales", "web"].map(|name| map.there(&Name::new(name)).to_string()),
            ["stg_shop", "stg_web"]
        );
    }
}
