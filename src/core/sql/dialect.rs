//! The engines whose SQL is read.

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Dialect {
    /// Athena and Trino, which check the query against the stored columns each time the view is used.
    #[default]
    Trino,
    /// Hive and Spark, which fix `*` when the view is created, and coerce types freely.
    Hive,
    /// Any other engine, such as Redshift. Its queries are read as standard SQL, and coerce freely.
    Other,
}

impl Dialect {
    /// From the `Dialect` member of one of a view's representations.
    pub fn named(word: Option<&str>) -> Option<Self> {
        Some(match word?.trim().to_ascii_lowercase().as_str() {
            "athena" => Self::Trino,
            "spark" => Self::Hive,
            _ => Self::Other,
        })
    }
}
