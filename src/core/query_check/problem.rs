//! What is wrong with a query, or worth knowing before it is run.

use crate::core::base::keywords::keywords;
use crate::core::base::severity::Severity;
use crate::core::base::subject::Subject;
use crate::core::sql::Position;

keywords! {
    pub enum ProblemKind {
        Fails = "fails",
        Value = "value",
        Join = "join",
        Partition = "partition",
        Personal = "personal",
        Doubt = "doubt",
        Unknown = "unknown",
    }
}

impl ProblemKind {
    pub fn severity(self) -> Severity {
        match self {
            Self::Fails => Severity::Error,
            Self::Unknown => Severity::Info,
            _ => Severity::Warning,
        }
    }

    pub fn at(self, place: Position, subject: Option<&Subject>, message: impl Into<String>) -> Problem {
        Problem { kind: self, subject: subject.cloned(), message: message.into(), place }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Problem {
    pub kind: ProblemKind,
    pub subject: Option<Subject>,
    pub message: String,
    pub place: Position,
}
