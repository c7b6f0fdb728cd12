lake:
  target: ci
  outputs:
    ci:
      type: athena
      database: awsdatacatalog
      schema: sales
      region_name: eu-west-1
      s3_staging_dir: s3://results/
      endpoint_url: http://127.0.0.1:5077
