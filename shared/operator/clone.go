package operator

// CloneStackRequest copies a stack and its layers, without instances, tags, target groups or databases.
// The fields of CreateStackRequest that it gives change the source's, as in UpdateStack.
type CloneStackRequest struct {
	SourceStackId    string
	ClonePermissions bool     `json:",omitempty"`
	CloneAppIds      []string `json:",omitempty"`
	CreateStackRequest
}
