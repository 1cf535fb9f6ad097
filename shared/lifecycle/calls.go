package lifecycle

// Verb names a write to EC2 or to a load balancer.
type Verb string
