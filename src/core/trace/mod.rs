//! Turns what running work leaves behind into edges and counts of reads, with none of its values.

pub mod builds;
pub mod events;
pub mod history;
pub mod models;
pub mod past;

use crate::core::base::name::ObjectId;
use crate::core::base::words::{count, joined};

/// What one `trace` found.
#[derive(Debug, Default)]
pub struct Traced {
    /// `None` if there was nothing new to record.
    pub commit: Option<ObjectId>,
    pub branch: String,
    pub jobs: usize,
    /// The jobs of which only some edges between columns are known, or none.
    pub partial_jobs: usize,
    pub exposures: usize,
    pub queries: usize,
    /// Those of `queries` that may have read more than is recorded.
    pub unresolved_queries: usize,
    /// The datasets in events that are no table of the catalog.
    pub foreign_datasets: usize,
}

impl Traced {
    /// `3 jobs, 1 exposure, 20 queries`.
    pub fn extent(&self) -> String {
        let parts = [(self.jobs, "job"), (self.exposures, "exposure"), (self.queries, "query")];
        let text = joined(
            parts.into_iter().filter(|(number, _)| *number > 0).map(|(number, noun)| count(number, noun)),
        );
        if text.is_empty() { "no job and no query".to_owned() } else { text }
    }
}
