package engine

import (
	"fmt"
	"strings"
	"testing"
)

func TestANodeAtAndPastItsDepth(t *testing.T) {
	const recipe = "node.normal['deep'] = (2..%d).reduce(1) { |inner, n| n.even? ? [inner] : { 'a' => inner } }"
	f := newFixture(t, fmt.Sprintf(recipe, 100))
	f.SavedNode = f.succeed().Node
	f.recipe("raise 'lost' unless node['deep']")
	f.succeed()
	f.recipe(fmt.Sprintf(recipe, 101))
	f.SavedNode = nil
	if _, err := f.run(); err == nil || !strings.Contains(err.Error(), `node.normal["deep"] is nested over the limit of 100 deep; flatten it`) {
		t.Errorf("got %v", err)
	}
}
