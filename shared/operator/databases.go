package operator

// RdsDbInstance is a database that a stack's recipes are told of.
type RdsDbInstance struct {
	RdsDbInstanceArn     string
	DbInstanceIdentifier string
	DbUser               string
	DbPassword           string // always Filtered
	Region               string
	Address              string
	Engine               string
	StackId              string
	MissingOnRds         bool
	Port                 int `json:",omitempty"` // Muster's own
}

// DatabaseLocation (Muster's own) says where a database is, in place of asking RDS. `muster serve` cannot ask.
type DatabaseLocation struct {
	Address string `json:",omitempty"`
	Port    int    `json:",omitempty"`
	Engine  string `json:",omitempty"`
}

// RegisterRdsDbInstanceRequest gives a database to one stack.
type RegisterRdsDbInstanceRequest struct {
	StackId string
	UpdateRdsDbInstanceRequest
}

// UpdateRdsDbInstanceRequest changes the fields that it gives. If it gives none, the address is looked up again.
type UpdateRdsDbInstanceRequest struct {
	RdsDbInstanceArn string
	DbUser           string `json:",omitempty"`
	DbPassword       string `json:",omitempty"`
	DatabaseLocation
}

// DeregisterRdsDbInstanceRequest takes a database out of its stack. It does not touch the database.
type DeregisterRdsDbInstanceRequest struct{ RdsDbInstanceArn string }

// DescribeRdsDbInstancesRequest lists a stack's databases, or the named ones of them.
type DescribeRdsDbInstancesRequest struct {
	StackId           string
	RdsDbInstanceArns []string `json:",omitempty"`
}

// DescribeRdsDbInstancesResult lists databases.
type DescribeRdsDbInstancesResult struct{ RdsDbInstances []RdsDbInstance }
