sources:
  - name: sales
    tables: [{name: customers}]
exposures:
  - name: newsletter
    type: application
    owner: {name: marketing}
    depends_on: ["ref('returns')"]
