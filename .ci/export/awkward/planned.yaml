type: "`{{ db }}/..`.con"
planned: "2999-01-01"
primary_key: [id]
elements:
  id: {hive_type: uuid, required: true}
