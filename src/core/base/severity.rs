//! How much a finding matters.

use serde::{Deserialize, Serialize};

use super::keywords::keywords;

keywords! {
    #[derive(Serialize, Deserialize)]
    pub enum Severity {
        Info = "info",
        Warning = "warning",
        Error = "error",
    }
}
