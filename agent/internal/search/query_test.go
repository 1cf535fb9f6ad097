package search

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// ask says what a query makes of a document with this name, both as a head and as a body.
func ask(query, value string) string {
	parsed, err := Parse(query)
	if err != nil {
		return "refused: " + err.Error()
	}
	document := map[string]any{"name": value, "role": []string{"web", "db"}, "app": map[string]any{"port": 80, "max_age": 1.5, "none": nil}}
	text, _ := json.Marshal(document)
	found := NewIndex([]Document{{Head: document}, {Text: text, Body: func() map[string]any { return document }}}).Find(parsed)
	return map[int]string{0: "false", 1: "the head and the body differ", 2: "true"}[len(found)]
}

func TestWhatQueriesMatch(t *testing.T) {
	for query, want := range map[string]string{
		"role:web": "true", "role:we": "false", "role:w* AND port:80": "true", "app_port:8?": "true", "app_max_age:1.5": "true", "age:1.5": "false",
		"role:lb role:db": "true", "role:web NOT role:db": "false", "role:(lb OR db)": "true", "-role:lb": "true", "none:*": "false", "*_port:80": "true",
		`name:"a<b"`: "true", `name:a\<b`: "true", "port:[7 TO 80]": "true", "port:[7 TO 80}": "false", "port:{80 TO *]": "false",
		"role:web~": "fuzzy", "web": "not of the form field:value", "role:web AND": "ends too soon", "(role:web": "not closed", "port:[1]": "not a range",
	} {
		if got := ask(query, "a<b"); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
	}
}

func TestOnlyBodiesThatMayMatchAreRead(t *testing.T) {
	var documents []Document
	read := 0
	for n := range 200 {
		text := fmt.Appendf(nil, `{"zone": "z%d", "env": "live"}`, n)
		documents = append(documents, Document{Head: map[string]any{"role": fmt.Sprint("r", n%100), "env": "live"}, Text: text, Body: func() map[string]any {
			read++
			return Decode(text).(map[string]any)
		}})
	}
	index := NewIndex(documents)
	for _, c := range [][2]string{{"role:r70 AND env:live", "[70 170] 0"}, {"zone:z199", "[199] 1"}, {"role:r3 AND zone:*", "[3 103] 3"}, {"zone:z199", "[199] 3"}} {
		query, _ := Parse(c[0])
		if got := fmt.Sprint(index.Find(query), " ", read); got != c[1] {
			t.Errorf("%s: got %s, want %s", c[0], got, c[1])
		}
	}
}

func FuzzSearchQuery(f *testing.F) {
	for _, seed := range []string{
		"*:*", "role:web AND NOT name:a*", `(role:db || app_port:8?) && !name:"a b"`, "-role:web port:80", `na\:me:\*`, "name:[a TO b]",
		"role:web)", "((", `name:"`, "name:\xff", "a:b\\", "NOT",
	} {
		f.Add(seed, "a b")
	}
	f.Fuzz(func(t *testing.T, query, value string) {
		value = strings.ToValidUTF8(value, "") // documents come from JSON
		answer := ask(query, value)
		opposite, parsed := map[string]string{"true": "false", "false": "true"}[answer]
		if !parsed && !strings.HasPrefix(answer, "refused") {
			t.Fatal(answer)
		}
		if !parsed || len(query) > maxQueryDepth-2 {
			return
		}
		for form, want := range map[string]string{"(%s)": answer, "NOT (%s)": opposite, "*:* AND (%s)": answer, "(%s) OR NOT (%[1]s)": "true"} {
			if got := ask(fmt.Sprintf(form, query), value); got != want {
				t.Errorf("it gives %s, and as %q %s", answer, form, got)
			}
		}
	})
}

// FuzzSearchWildcards compares with Go's regular expressions.
func FuzzSearchWildcards(f *testing.F) {
	for _, seed := range [][2]string{{"a*", "ab"}, {"*b", "abb"}, {"*", ""}, {"a*b*c", "abcbc"}, {"*a?*.", "é\na.."}, {"**a**", "bab"}, {"*a*a", "a"}, {".*", "x"}} {
		f.Add(seed[0], seed[1])
	}
	f.Add(strings.Repeat("*a", 30)+"*b", strings.Repeat("a", 200)) // which backtracking never finishes
	f.Fuzz(func(t *testing.T, pattern, value string) {
		if value = strings.ToValidUTF8(value, ""); pattern == "" || len(pattern) > 1000 || strings.ContainsAny(pattern, "~\n") {
			return
		}
		query, oracle := "name:", `(?s)\A`
		for _, r := range pattern {
			if wild, ok := map[rune]string{'*': ".*", '?': "."}[r]; ok {
				query, oracle = query+string(r), oracle+wild
			} else {
				query, oracle = query+`\`+string(r), oracle+regexp.QuoteMeta(string(r))
			}
		}
		if got, want := ask(query, value), fmt.Sprint(regexp.MustCompile(oracle+`\z`).MatchString(value)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}

func TestAQueryAtAndPastItsLimits(t *testing.T) {
	nested := func(n int) string { return strings.Repeat("(", n) + "role:web" + strings.Repeat(")", n) }
	long := strings.Repeat("name:x OR ", 6552) + "role:web        "
	for query, want := range map[string]string{
		nested(maxQueryDepth): "true", nested(maxQueryDepth + 1): "over the limit of 100 deep; flatten", nested(30_000): "over the limit of 100 deep",
		strings.Repeat("!", 100) + "role:web": "true", strings.Repeat("!", 30_000): "over the limit of 100 deep",
		long: "true", long + " ": "over the limit of 64 KiB; search more widely",
	} {
		if got := ask(query, ""); !strings.Contains(got, want) || len(got) > 400 {
			t.Errorf("%.30q, of %d bytes: got %.500s, want %s", query, len(query), got, want)
		}
	}
}
