# Sanitised, its name is that of the type in bare.yaml.
type: index.a_b
deprecated: Gone soon.
