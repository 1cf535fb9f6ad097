package api

import (
	"encoding/json"
	"maps"
	"strings"
)

// update is a request that changes only what it names: a field that is absent or null stays, and one that is
// empty is cleared. Go decodes an absent text or number as an empty one, so the JSON is kept to tell them apart.
type update[Request any] struct {
	request Request
	sent    object
}

// UnmarshalJSON implements json.Unmarshaler.
func (u *update[Request]) UnmarshalJSON(data []byte) error {
	u.sent = objectOf(data)
	if err := decodeStrictly(data, new(Request)); err != nil { // a field that is unknown is refused, even if null
		return err
	}
	return decodeStrictly(withoutNulls(data), &u.request)
}

// withoutNulls drops an object's null members, which Go would decode as a map's empty entries. An object
// that has only those counts as null itself, since an empty one would clear its field.
func withoutNulls(data json.RawMessage) json.RawMessage {
	var members object
	if json.Unmarshal(data, &members) != nil || len(members) == 0 {
		return data
	}
	for name, value := range members {
		if members[name] = withoutNulls(value); string(members[name]) == "null" {
			delete(members, name)
		}
	}
	if len(members) == 0 {
		members = nil
	}
	kept, _ := json.Marshal(members) // it came from JSON
	return kept
}

// object has the fields that a request, or a structure within it, names.
type object map[string]json.RawMessage

func objectOf(data []byte) (o object) {
	_ = json.Unmarshal(data, &o) // what is not an object names no field
	maps.DeleteFunc(o, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	return o
}

// field ignores case, as the decoding of requests does.
func (o object) field(name string) json.RawMessage {
	for key, value := range o {
		if strings.EqualFold(key, name) {
			return value
		}
	}
	return nil
}

func (o object) names(name string) bool { return o.field(name) != nil }

func (o object) at(name string) object { return objectOf(o.field(name)) }

// patched returns a copy of stored with the fields that were sent. The structure must hold no list,
// since decoding would mix a list's old entries with its new ones.
func patched[Structure any](stored Structure, sent object) (result Structure) {
	recode(stored, &result)
	recode(sent, &result)
	return result
}

// overlayList replaces a list only if one is given. An empty list counts as given.
func overlayList[Entry any](stored, given []Entry) []Entry {
	if given == nil {
		return stored
	}
	return given
}

// overlayTexts changes the entries that are given. An empty value removes its entry.
func overlayTexts(stored, given map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, stored)
	maps.Copy(all, given)
	maps.DeleteFunc(all, func(_, value string) bool { return value == "" })
	return all
}
