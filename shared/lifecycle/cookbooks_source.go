package lifecycle

// CookbooksSource is where the control plane fetches a stack's cookbooks. A stack file has none: it uploads them.
type CookbooksSource struct {
	// Use is OpsWorks' UseCustomCookbooks.
	Use            bool   `json:"use,omitempty"`
	Type           string `json:"type,omitempty"`
	URL            string `json:"url,omitempty"`
	Revision       string `json:"revision,omitempty"`
	Username       string `json:"username,omitempty"`
	SealedPassword []byte `json:"sealed_password,omitempty"`
	SealedSSHKey   []byte `json:"sealed_ssh_key,omitempty"`
}
