# purport's settings. Every key but `format` is optional; remove the `#` to use one.
format: 2

# Where the model is reviewed, and where snapshots go.
# governed_branch: main
# catalog_branch: catalog

# More names by which SQL and dbt mean Glue, beside awsdatacatalog, spark_catalog, glue_catalog and hive.
# catalog_names: [lake]

# Tables that are still snapshotted, but appear in no finding, guard or coverage figure.
# exclude: [scratch.*, "*.tmp_*"]

# With this list set, any other `owner` is an error.
# owners: [finance-data, platform]

# The levels that `sensitivity` may take, in rising order.
# sensitivities: [public, internal, personal, restricted]

# The lowest of those levels that counts as personal data.
# personal_from: personal

# An owner, sensitivity, definition or tags for the tables or fields whose type states none. Later entries win.
# defaults:
#   - match: [sales.*]
#     owner: platform
#     sensitivity: internal
#   - match: ["*.*.email"]
#     sensitivity: personal

# Fail the audit when a governed table has not been seen for this long (s, min, h, d, w, mo, y).
# This is what tells you that the scheduled job has stopped, so with nightly imports make it shorter.
# max_snapshot_age: 14d

# A proof goes stale when its evidence is older than this.
# max_evidence_age: 30d

# A job that `purport trace` has not seen for this long is stale.
# max_lineage_age: 45d

# Table parameters to leave out of snapshots, beyond the usual statistics. One `*` may stand in each.
# volatile_parameters: [last_etl_run]

# More table parameters that count as read settings, so that a change to one is drift. One `*` may stand in each.
# read_parameters: [my.reader.*]

# In percent, for datasets, fields and nested_fields.
# min_coverage: {datasets: {governed: 90}, fields: {defined: 40}}

# error, warning, info or off. `purport explain` lists the rules.
# rules: {owner-missing: warning}

# Other settings for some tables. Later entries win.
# overrides:
#   - match: [raw.*]
#     rules: {field-added: info}
#     max_snapshot_age: 30d

# Each owner's name on the git host, for `purport export --format codeowners`.
# contacts: {platform: "@example/platform"}

# The catalogs that make up the lake, if there are several: each one's names, then the model's.
# sources:
#   111111111111/us-east-1: {}
#   111111111111/eu-west-1:
#     databases: {"*": "eu_*"}

# Other copies of the lake, for `--env`: each one's names, then the model's. One `*` may stand in both.
# environments:
#   staging:
#     databases: {"stg_*": "*"}
#     locations: {"s3://stg-lake/": "s3://lake/"}
