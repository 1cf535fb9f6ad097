package ordered

import (
	"encoding/json"
	"errors"
	"testing"
)

func parse(t *testing.T, text string) *Object {
	t.Helper()
	object, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return object
}

func TestAMergeKeepsEachKeyInItsFirstPlace(t *testing.T) {
	merged := parse(t, `{"rules": {"ssh": 1, "web": [{"z": 1, "a": 2}], "drop": {"x": 1}}, "big": 12345678901234567890}`)
	merged.Merge(parse(t, `{"a": 1.0, "rules": {"drop": null, "dns": true, "ssh": "x"}, "a": 2.50}`))
	got, _ := json.Marshal(merged)
	if want := `{"rules":{"ssh":"x","web":[{"z":1,"a":2}],"drop":null,"dns":true},"big":12345678901234567890,"a":2.50}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if depth := Depth(merged); depth != 4 {
		t.Errorf("the depth is %d, want 4", depth)
	}
}

func TestOnlyOneObjectParses(t *testing.T) {
	for _, text := range []string{`[]`, `null`, `"x"`} {
		if _, err := Parse([]byte(text)); !errors.Is(err, ErrNotObject) {
			t.Errorf("%s: got %v", text, err)
		}
	}
	for _, text := range []string{``, `{"a":`, `{} {}`} {
		if _, err := Parse([]byte(text)); !errors.As(err, new(*json.SyntaxError)) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
