package protocol

// Database is one that is registered with the stack.
type Database struct {
	ARN        string `json:"arn"`
	Identifier string `json:"identifier"`
	Region     string `json:"region"`
	Engine     string `json:"engine,omitempty"`
	Address    string `json:"address,omitempty"`
	Port       int    `json:"port,omitempty"`
	User       string `json:"user"`
	// Password is set only in a Run.
	Password string `json:"password,omitempty"`
}
