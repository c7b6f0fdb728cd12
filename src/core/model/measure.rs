//! The kinds of coverage that an audit measures and that `min_coverage` can demand.

use crate::core::base::keywords::keywords;

keywords! {
    pub enum Level {
        Datasets = "datasets",
        Fields = "fields",
        NestedFields = "nested_fields",
    }
}

keywords! {
    pub enum Quality {
        Governed = "governed",
        Defined = "defined",
        /// It has a sensitivity from a type, its own or through a view.
        Labelled = "labelled",
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, derive_more::Display)]
#[display("{_0}.{_1}")]
pub struct Measure(pub Level, pub Quality);
