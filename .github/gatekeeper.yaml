contracts: ["examples/*/gates.yaml", "!testdata/**"]
