type: "odd-db.`it's \"x\"`"
primary_key: ["{{ id }}"]
elements:
  "{{ id }}": {hive_type: string}
