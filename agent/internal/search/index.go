package search

import (
	"bytes"
	"encoding/json"
	"iter"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"muster/shared/ordered"
)

// Document is one thing that a search can find.
type Document struct {
	// Head is indexed at the first search. It encodes as a JSON object.
	Head any
	// Text is JSON that holds all of Body, which is asked for only once a term could match that text. Both may be nil.
	Text []byte
	Body func() map[string]any
}

// Index finds documents by their values. A nested value is found under its own key, and under its keys joined by underscores.
type Index struct {
	documents []Document
	// places has the documents' places, by field and value.
	places map[string]map[string][]int32
	// unread are those whose bodies are not in places yet.
	unread set
}

// NewIndex indexes some documents.
func NewIndex(documents []Document) *Index {
	x := &Index{documents: documents, unread: none(len(documents))}
	for n, d := range documents {
		if d.Body != nil {
			x.unread.add(n)
		}
	}
	return x
}

// Find returns the places of the documents that match, in order.
func (x *Index) Find(query Query) []int {
	all := none(len(x.documents))
	for word := range all {
		all[word] = 1<<min(64, len(x.documents)-64*word) - 1
	}
	return slices.AppendSeq([]int{}, query(x, all).members())
}

func (x *Index) find(field, value matcher, among set) set {
	if x.places == nil {
		x.places = map[string]map[string][]int32{}
		for n, d := range x.documents {
			x.add(int32(n), "", "", d.Head)
		}
	}
	found, clues, more := x.lookUp(field, value, among), cluesOf(field, value), false
	for n := range among.without(found).within(x.unread).members() {
		if d := x.documents[n]; !slices.ContainsFunc(clues, func(clue []byte) bool { return !bytes.Contains(d.Text, clue) }) {
			x.add(int32(n), "", "", d.Body())
			x.unread.remove(n)
			more = true
		}
	}
	if more {
		return x.lookUp(field, value, among)
	}
	return found
}

// cluesOf lists what the JSON of any document that matches must hold.
func cluesOf(field, value matcher) (clues [][]byte) {
	// Other characters may be escaped there.
	plain := func(text string) bool {
		return !strings.ContainsFunc(text, func(c rune) bool { return c < ' ' || c > '~' || strings.ContainsRune(`"\<>&`, c) })
	}
	if field.test == nil && plain(field.exact) {
		key := `"` + field.exact
		if at := strings.LastIndexByte(key, '_'); at >= 0 {
			key = key[at+1:]
		}
		clues = append(clues, []byte(key+`"`))
	}
	if value.test == nil && plain(value.exact) {
		clues = append(clues, []byte(value.exact))
	}
	return clues
}

func matching[T any](m matcher, byText map[string]T) iter.Seq[T] {
	return func(yield func(T) bool) {
		if m.test == nil {
			yield(byText[m.exact])
			return
		}
		for text, item := range byText {
			if m.test(text) && !yield(item) {
				return
			}
		}
	}
}

func (x *Index) lookUp(field, value matcher, among set) set {
	found := make(set, len(among))
	for values := range matching(field, x.places) {
		for places := range matching(value, values) {
			for _, n := range places {
				found.add(int(n))
			}
		}
	}
	return found.within(among)
}

// add indexes a value that lies under a key, which is the last of those in path.
func (x *Index) add(n int32, path, key string, value any) {
	below := func(key string, value any) {
		if path == "" {
			x.add(n, key, key, value)
		} else {
			x.add(n, path+"_"+key, key, value)
		}
	}
	switch value := value.(type) {
	case nil:
	case string:
		if x.note(n, key, value); path != key {
			x.note(n, path, value)
		}
	case json.Number:
		x.add(n, path, key, string(value))
	case bool:
		x.add(n, path, key, strconv.FormatBool(value))
	case map[string]any:
		for key, member := range value {
			below(key, member)
		}
	case *ordered.Object:
		for key, member := range value.All() {
			below(key, member)
		}
	case []any:
		for _, item := range value {
			x.add(n, path, key, item)
		}
	case []string:
		for _, item := range value {
			x.add(n, path, key, item)
		}
	case int:
		x.add(n, path, key, strconv.Itoa(value))
	default:
		text, _ := json.Marshal(value) // what cannot be encoded is not found
		x.add(n, path, key, Decode(text))
	}
}

func (x *Index) note(n int32, field, value string) {
	values := x.places[field]
	if values == nil {
		values = map[string][]int32{}
		x.places[field] = values
	}
	values[value] = append(values[value], n)
}

// Decode reads JSON, and keeps the spelling of its numbers. It gives nil for anything else.
func Decode(text []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return value
}

// set has a bit for each document.
type set []uint64

func none(documents int) set { return make(set, (documents+63)/64) }

func (s set) add(n int)    { s[n/64] |= 1 << (n % 64) }
func (s set) remove(n int) { s[n/64] &^= 1 << (n % 64) }

func (s set) without(other set) set {
	rest := slices.Clone(s)
	for word := range rest {
		rest[word] &^= other[word]
	}
	return rest
}

func (s set) within(other set) set { return s.without(s.without(other)) }

func (s set) members() iter.Seq[int] {
	return func(yield func(int) bool) {
		for word, rest := range s {
			for ; rest != 0; rest &= rest - 1 {
				if !yield(64*word + bits.TrailingZeros64(rest)) {
					return
				}
			}
		}
	}
}
