{{ config(materialized='ephemeral') }}
select id, to_hex(sha256(to_utf8(email))) as contact from {{ source('sales', 'customers') }} where consent.marketing
