package operator

// CookbooksSource is where the control plane fetches a stack's cookbooks: Type is git, archive or s3.
// Replies show Filtered for the password and the key.
type CookbooksSource struct {
	Type     string `json:",omitempty"`
	Url      string `json:",omitempty"`
	Revision string `json:",omitempty"`
	Username string `json:",omitempty"`
	Password string `json:",omitempty"`
	SshKey   string `json:",omitempty"`
}

// CookbooksFields are the part of a request about a stack that says where its cookbooks come from.
// They are fetched when they are first used, and again only by the command update_custom_cookbooks.
type CookbooksFields struct {
	UseCustomCookbooks    *bool            `json:",omitempty"`
	CustomCookbooksSource *CookbooksSource `json:",omitempty"`
}
