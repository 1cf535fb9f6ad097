package lifecycle

import (
	"reflect"
	"strings"
	"testing"
)

// encoding/json silently drops both of two embedded fields that have one name.
func TestEachFieldOfLaunchedIsStoredUnderANameOfItsOwn(t *testing.T) {
	owners := map[string]string{}
	var visit func(reflect.Type)
	visit = func(of reflect.Type) {
		for field := range of.Fields() {
			if field.Anonymous {
				visit(field.Type)
				continue
			}
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if other, taken := owners[name]; taken || name == "" {
				t.Errorf("%s.%s is stored as %q, like %q", of.Name(), field.Name, name, other)
			}
			owners[name] = of.Name() + "." + field.Name
		}
	}
	visit(reflect.TypeFor[Launched]())
}
