package worker

import "testing"

func TestAHostThatItsPeersDoNotKnowYetFindsWhatItSaved(t *testing.T) {
	in := inputs{
		node:  []byte(`{"format":1,"name":"web1","normal":{"port":1},"levels":{"automatic":{"os":"linux"}},"sealed":"x"}`),
		nodes: []byte("{\"format\":1,\"nodes\":{\n\"known\":{\"sha256\":\"a\"}\n}}\n"),
	}
	for self, want := range map[string]string{
		"known": `{"sha256":"a"}`, "new": `{"sha256":"","facts":{"os":"linux"},"normal":{"port":1},"levels":{"automatic":{"os":"linux"}}}`,
	} {
		if nodes, err := in.savedNodes(self); err != nil || string(nodes[self]) != want {
			t.Errorf("%s: got %s, %v", self, nodes[self], err)
		}
	}
}
