package protocol

// WithoutSavedNode tells the operator how a host that cannot have its saved node starts again with none.
// Nothing does that unasked, since recipes would then make their generated passwords anew.
func WithoutSavedNode(host Peer) string {
	if host.EC2 != nil {
		return "give up its saved attributes and its machine: run `muster delete " + host.Hostname + "`, and create it anew"
	}
	return "give up its saved attributes: run `muster deregister " + host.Hostname + " --force`, and register and assign it again"
}
