//! Athena's statements. Its `ALTER TABLE` is Hive's, with backticks and backslashes, and its `CREATE VIEW` is Trino's.

use crate::core::base::name::{Name, TableId};
use crate::core::schema::hive::HiveType;

fn in_backticks(name: &Name) -> String {
    format!("`{}`", name.as_str().replace('`', "``"))
}

pub fn alter_table(id: &TableId, action: &str) -> String {
    format!("ALTER TABLE {}.{} {action}", in_backticks(&id.database), in_backticks(&id.table))
}

/// A column's name, type and comment. Returns `None` for a type that cannot be written as it is.
pub fn column(name: &Name, hive_type: &HiveType, comment: Option<&str>) -> Option<String> {
    let mut is_known = true;
    hive_type.walk(&mut |_, inner| is_known &= !matches!(inner, HiveType::Unparsed(_)));
    let spelled = hive_type.to_string();
    let is_plain = spelled.chars().all(|c| c.is_ascii_alphanumeric() || "_<>:,()".contains(c));
    let escaped = |text: &str| text.replace('\\', r"\\").replace('\'', r"\'");
    let comment = comment.map(|text| format!(" COMMENT '{}'", escaped(text))).unwrap_or_default();
    (is_known && is_plain).then(|| format!("{} {spelled}{comment}", in_backticks(name)))
}

pub fn change_column(old_name: &Name, column: &str) -> String {
    format!("CHANGE COLUMN {} {column}", in_backticks(old_name))
}

pub fn drop_column(name: &Name) -> String {
    format!("DROP COLUMN {}", in_backticks(name))
}

/// `sql` must be one query.
pub fn replace_view(id: &TableId, sql: &str) -> String {
    format!("CREATE OR REPLACE VIEW {}.{} AS\n{sql}", id.database.in_sql(), id.table.in_sql())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_comments_stay_text_and_an_odd_type_is_refused() {
        let written = column(&Name::new("a`b"), &HiveType::parse("decimal(10, 2)"), Some(r"it's \'; DROP"));
        assert_eq!(written.unwrap(), r"`a``b` decimal(10,2) COMMENT 'it\'s \\\'; DROP'");
        assert_eq!(column(&Name::new("a"), &HiveType::parse("int); DROP TABLE t"), None), None);
    }
}
