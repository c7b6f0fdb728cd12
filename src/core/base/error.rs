//! Why a command could not run: each problem has a cause and, where one exists, a next step.

use std::fmt;

use itertools::Itertools;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What a caller may do about an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// A file of the model cannot be used. Other files can, and so can other versions of that one.
    BrokenModel,
    /// The command cannot go on, as with a missing git object or a bad argument.
    Fatal,
}

#[derive(Debug, Clone, derive_more::Display)]
#[display("{}", place.iter().chain([cause]).format(": "))]
pub struct Problem {
    pub kind: ErrorKind,
    /// Such as a file, a line or a flag. The outermost comes first.
    pub place: Vec<String>,
    pub cause: String,
    pub next_step: Option<String>,
    /// What the next step says to paste into a file.
    pub lines: Vec<String>,
}

/// One or more problems, so that a single run can name every broken file.
#[derive(Debug, Clone, derive_more::Display)]
#[display("{}", problems.iter().format("; "))]
pub struct Error {
    problems: Vec<Problem>,
}

impl Error {
    pub fn new(cause: impl Into<String>) -> Self {
        Self {
            problems: vec![Problem {
                kind: ErrorKind::Fatal,
                place: Vec::new(),
                cause: cause.into(),
                next_step: None,
                lines: Vec::new(),
            }],
        }
    }

    /// Gives a next step to each problem that has none yet.
    pub fn next(mut self, step: impl Into<String>) -> Self {
        let step = step.into();
        for problem in &mut self.problems {
            problem.next_step.get_or_insert_with(|| step.clone());
        }
        self
    }

    /// For a reader that several commands share, and whose usual next step does not fit one of them.
    pub fn instead_of_next_step(mut self, usual: &str, step: &str) -> Self {
        for problem in self.problems.iter_mut().filter(|it| it.next_step.as_deref() == Some(usual)) {
            problem.next_step = Some(step.to_owned());
        }
        self
    }

    pub fn with_lines(mut self, lines: Vec<String>) -> Self {
        if let Some(last) = self.problems.last_mut() {
            last.lines = lines;
        }
        self
    }

    pub fn at(mut self, place: impl fmt::Display) -> Self {
        for problem in &mut self.problems {
            problem.place.insert(0, place.to_string());
        }
        self
    }

    pub fn in_model(mut self) -> Self {
        for problem in &mut self.problems {
            problem.kind = ErrorKind::BrokenModel;
        }
        self
    }

    pub fn is(&self, kind: ErrorKind) -> bool {
        self.problems.iter().all(|problem| problem.kind == kind)
    }

    /// Fails with all of `errors`, if there are any.
    pub fn all(errors: impl IntoIterator<Item = Error>) -> Result<()> {
        let problems: Vec<_> = errors.into_iter().flat_map(|error| error.problems).collect();
        if problems.is_empty() { Ok(()) } else { Err(Self { problems }) }
    }

    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }
}
