//! What the readers of Glue, Spark and Trino schemas share.

use super::json::Json;
use crate::core::base::name::Text;
use crate::core::base::secrets::mask_text;
use crate::core::schema::dataset::Element;

/// Engines write these where they have nothing to say.
const FILLERS: [&str; 4] = ["Presto View", "Presto Materialized View", "Trino View", "from deserializer"];

pub struct Schema {
    pub columns: Vec<Element>,
    /// The partition keys.
    pub keys: Vec<Element>,
}

/// A description or a comment, without any secret that an older import stored. Returns `None` if it is blank or an engine's filler.
pub fn description(value: &Json<'_>) -> Option<Text> {
    value
        .text()
        .filter(|text| !text.trim().is_empty() && !FILLERS.iter().any(|filler| value.is_word(filler)))
        .map(|text| mask_text(&text).into())
}
