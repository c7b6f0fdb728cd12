{{ config(materialized='table') }}
select * from {{ ref('consenting') }}
