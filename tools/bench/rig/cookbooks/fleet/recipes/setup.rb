# Simulated hosts save the same attribute.
node.normal["fleet"]["mark"] = "mark-of-#{node.name}"
