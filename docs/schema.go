// Package docs holds the documents that the programs print.
package docs

import _ "embed"

// StackFileSchema is the JSON Schema of muster.yaml.
//
//go:embed muster.schema.json
var StackFileSchema []byte
