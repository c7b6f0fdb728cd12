//! The model in other tools' formats. Each returns documents, and says what it could not carry.

mod athena;
mod checks;
mod codeowners;
mod common;
mod dbt;
mod json_schema;
mod markdown;
mod markup;
mod obstacles;
mod odcs;
mod queries;
mod sql;
mod summary;

pub use self::checks::CHECKS;
pub use self::codeowners::CODEOWNERS;
pub use self::dbt::DBT;
pub use self::json_schema::JSON_SCHEMA;
pub use self::markdown::MARKDOWN;
pub use self::odcs::ODCS;
pub use self::sql::SQL;
pub use self::summary::summary;
