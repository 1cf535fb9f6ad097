package protocol

// Usage is how busy a host is, for load-based scaling.
type Usage struct {
	// CPU is the percentage of time that was not idle, of late.
	CPU float64 `json:"cpu"`
	// Memory is the percentage that is not available.
	Memory float64 `json:"memory"`
	// Load is the one-minute load average.
	Load float64 `json:"load"`
}

// Plausible reports whether a host could have these figures.
func (u Usage) Plausible() bool {
	return u.CPU >= 0 && u.CPU <= 100 && u.Memory >= 0 && u.Memory <= 100 && u.Load >= 0 && u.Load <= 10_000
}
