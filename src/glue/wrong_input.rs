//! Recognises the output of other AWS commands, so that the error can say what was passed by mistake.

use super::json::Json;
use crate::core::base::error::Error;

pub const USE_GET_TABLES: &str = "export with `aws glue get-tables --database-name NAME --output json`";

/// Members that Glue's tables never have, and the kind of output that has them.
const LOOK_ALIKES: [(&[&str], &str); 6] = [
    (&["TableMetadataList", "TableMetadata", "Columns"], "Athena's table metadata"),
    (&["LFTagsOnTable", "LFTagOnDatabase", "LFTagsOnColumns"], "a Lake Formation search"),
    (
        &["DatabaseList", "Database", "LocationUri", "CreateTableDefaultPermissions", "TargetDatabase"],
        "a list of databases",
    ),
    (&["tableList", "table", "name", "storageDescriptor"], "the Java SDK's camelCase objects"),
    (&["Targets", "Jobs", "Role"], "a job, or a crawler without the `Crawlers` around it"),
    (&["Partitions", "Partition"], "a list of partitions"),
];

pub fn look_alike(object: &Json<'_>) -> Option<Error> {
    let (_, what) =
        LOOK_ALIKES.iter().find(|(keys, _)| keys.iter().any(|key| *object.get(key) != Json::Null))?;
    Some(Error::new(format!("this looks like {what}, not like Glue's tables")).next(USE_GET_TABLES))
}
