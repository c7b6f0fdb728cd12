//! What is wrong with a claim that was to be written.

use std::collections::HashMap;

use crate::core::base::error::Error;
use crate::core::base::error::Result;
use crate::core::base::subject::Subject;
use crate::core::base::words::grouped;

/// What is wrong with one claim.
pub struct Fault {
    pub(super) place: String,
    pub(super) why: String,
    pub(super) next_step: Option<String>,
    /// False where the team has made its rule less than an error.
    pub(super) is_error: bool,
}

impl Fault {
    pub fn error(place: &str, subject: &Subject, why: String, next_step: Option<String>) -> Self {
        let place = if place.is_empty() { subject.to_string() } else { format!("{place}: {subject}") };
        Self { place, why, next_step, is_error: true }
    }
}

/// Fails if any fault is an error, and else returns the warnings. A mistake that many rows share is told
/// for the first few.
pub fn refuse_errors(faults: Vec<Fault>) -> Result<Vec<String>> {
    const MOST_PLACES: usize = 5;
    let mut seen: HashMap<(&str, bool), usize> = HashMap::new();
    let mut told = Vec::new();
    for fault in &faults {
        let times = seen.entry((&fault.why, fault.is_error)).or_default();
        *times += 1;
        told.extend((*times <= MOST_PLACES).then_some((fault, *times)));
    }
    let (mut errors, mut warnings) = (Vec::new(), Vec::new());
    for (fault, number) in told {
        let mut text = format!("{}: {}", fault.place, fault.why);
        let others = seen[&(fault.why.as_str(), fault.is_error)] - number;
        if number == MOST_PLACES && others > 0 {
            text += &format!("; the same goes for {} more", grouped(others));
        }
        if fault.is_error {
            let next_step = fault.next_step.as_deref().unwrap_or("correct it");
            let separator = if next_step.ends_with('?') { " No" } else { "; no" };
            errors.push(Error::new(text).next(format!("{next_step}{separator} file was changed")));
        } else {
            warnings.push(text);
        }
    }
    Error::all(errors).map(|()| warnings)
}
