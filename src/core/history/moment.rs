//! The events at which history has a point.

use crate::core::base::keywords::keywords;
use crate::core::base::name::ObjectId;
use crate::core::base::time::Time;

keywords! {
    pub enum EventSource {
        Catalog = "catalog",
        Model = "model",
        Evidence = "evidence",
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Moment {
    pub at: Time,
    pub source: EventSource,
    pub catalog_commit: ObjectId,
    pub model_commit: Option<ObjectId>,
    /// Only where `source` is evidence.
    pub evidence_commit: Option<ObjectId>,
}

impl Moment {
    /// The commit that brought this point about.
    pub fn commit(self) -> Option<ObjectId> {
        match self.source {
            EventSource::Catalog => Some(self.catalog_commit),
            EventSource::Model => self.model_commit,
            EventSource::Evidence => self.evidence_commit,
        }
    }
}
