package pattern

import "testing"

func TestTheLimitCountsCharactersAndNotBytes(t *testing.T) {
	word := New(`^(\pL+)$`).UpTo(3)
	for text, want := range map[string]bool{"été": true, "étés": false, "a1": false} {
		if word.MatchString(text) != want || (word.FindStringSubmatch(text) != nil) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}
