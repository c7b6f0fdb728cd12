type: "index.`a b`"
