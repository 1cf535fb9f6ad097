package operator

// InstallPath is the open route under which an agent's binary is found by its SHA-256.
const InstallPath = "/install/"

// AgentVersion is one release of the agent.
type AgentVersion struct {
	Version string
	// ConfigurationManager is the request's, or its stack's.
	ConfigurationManager ConfigurationManager

	// Muster's own.
	// ReleaseId tells apart two builds that have one version.
	ReleaseId string
	// Sha256 has each binary's digest by architecture: amd64 or arm64.
	Sha256      map[string]string
	PublishedAt Time
	// Current marks the release that new hosts get.
	Current bool `json:",omitempty"`
}

// DescribeAgentVersionsRequest lists every release that the installation has published.
// Each of them serves every stack and both dialects.
type DescribeAgentVersionsRequest struct {
	StackId              string                `json:",omitempty"`
	ConfigurationManager *ConfigurationManager `json:",omitempty"`
	Page
}

// DescribeAgentVersionsResult is one page of releases.
type DescribeAgentVersionsResult struct {
	AgentVersions []AgentVersion
	NextToken     string `json:",omitempty"`
}
