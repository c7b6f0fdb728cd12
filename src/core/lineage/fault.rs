//! Why a view fails, in words, and which tables and fields that is about.

use std::collections::HashSet;
use std::fmt;

use super::query_lineage::{Fault, QueryLineage};
use crate::core::base::name::Name;
use crate::core::base::subject::Subject;
use crate::core::base::words::some_of;

impl Fault {
    /// What has to change, outside the view, for it to work again.
    pub fn subjects(&self, lineage: &QueryLineage) -> Vec<Subject> {
        match self {
            Self::MissingTable(id) => vec![Subject::of_table(id)],
            Self::MissingField { candidates, .. } => candidates.clone(),
            Self::OtherColumns { stored, given } => {
                let (new, lost) = (only_in(given, stored), only_in(stored, given));
                let mut subjects = Vec::new();
                for table in &lineage.starred {
                    // Where the columns only changed places, it is about the table.
                    subjects.extend((new.is_empty() && lost.is_empty()).then(|| Subject::of_table(table)));
                    subjects.extend(new.iter().chain(&lost).map(|name| Subject::of_field(table, name, &[])));
                }
                subjects
            }
            Self::Refused { fields, .. } => fields.clone(),
        }
    }
}

fn only_in<'n>(names: &'n [Name], others: &[Name]) -> Vec<&'n Name> {
    let others: HashSet<_> = others.iter().collect();
    names.iter().filter(|name| !others.contains(name)).collect()
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MissingTable(id) => write!(f, "it reads {id}, which the catalog does not have"),
            Self::MissingField { name, candidates } => match &candidates[..] {
                [only] => write!(f, "it reads {only}, which the catalog does not have"),
                [] => write!(f, "it reads `{name}`, which none of its inputs has"),
                several => {
                    write!(f, "it reads `{name}`, and the catalog has none of {}", some_of(several, 3))
                }
            },
            Self::OtherColumns { stored, given } => {
                let parts =
                    [("now gives", only_in(given, stored)), ("no longer gives", only_in(stored, given))];
                let parts = parts
                    .iter()
                    .filter(|(_, names)| !names.is_empty())
                    .map(|(verb, names)| format!("{verb} {}", some_of(names, 5)));
                let what = Some(itertools::join(parts, " and ")).filter(|text| !text.is_empty());
                write!(
                    f,
                    "its query {}, unlike the columns that the view stored",
                    what.as_deref().unwrap_or("gives its columns in another order or number")
                )
            }
            Self::Refused { why, .. } => f.write_str(why),
        }
    }
}
