# A small lake, and with `next` a deploy that changes it in several ways.
variable "stand_in" { type = string }
variable "next" { default = false }
variable "other_query" { default = false }

provider "aws" {
  region                      = "eu-west-1"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  max_retries                 = 1
  endpoints {
    glue = var.stand_in
    iam  = var.stand_in
    sts  = var.stand_in
  }
}

resource "aws_glue_catalog_database" "all" {
  for_each = toset(["shop", "bi"])
  name     = each.key
}

locals {
  tables = {
    orders    = var.next ? ["id bigint", "customer_id string", "coupon string"] : ["id bigint", "customer_id bigint"]
    customers = var.next ? ["id bigint"] : ["id bigint", "email string"]

    (var.next ? "new" : "old") = ["id bigint"]
  }
  view = {
    originalSql = var.other_query ? "SELECT '' AS email" : "SELECT email FROM shop.customers"
    catalog     = "awsdatacatalog"
    schema      = "bi"
    columns     = [{ name = "email", type = "varchar" }]
  }
}

resource "aws_glue_catalog_table" "shop" {
  for_each      = local.tables
  name          = each.key
  database_name = aws_glue_catalog_database.all["shop"].name
  description   = "A table"
  table_type    = "EXTERNAL_TABLE"
  parameters    = { classification = "csv", UPDATED_BY_CRAWLER = "nightly", "db.password" = "made-up-${var.next}" }
  partition_keys {
    name = "day"
    type = "string"
  }
  storage_descriptor {
    location     = "s3://lake/${each.key}/"
    input_format = "org.apache.hadoop.mapred.TextInputFormat"
    ser_de_info {
      serialization_library = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"
      parameters            = { "field.delim" = var.next && each.key == "orders" ? ";" : "," }
    }
    dynamic "columns" {
      for_each = each.value
      content {
        name = split(" ", columns.value)[0]
        type = split(" ", columns.value)[1]
      }
    }
  }
}

resource "aws_glue_catalog_table" "emails" {
  name               = "emails"
  database_name      = aws_glue_catalog_database.all["bi"].name
  table_type         = "VIRTUAL_VIEW"
  parameters         = { presto_view = "true" }
  view_original_text = "/* Presto View: ${base64encode(jsonencode(local.view))} */"
  storage_descriptor {
    columns {
      name = "email"
      type = "string"
    }
  }
}
