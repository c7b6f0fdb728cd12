{{ config(materialized='ephemeral') }}
select id as return_id, to_hex(sha256(to_utf8(email))) as reason from {{ source('sales', 'customers') }} where consent.marketing
