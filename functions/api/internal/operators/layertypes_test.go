package operators_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"muster/shared/operator"
	"muster/shared/ports"
	"muster/test/plane"
)

func TestALayersAttributesReachOnlyItsHostsAndOutliveUpdatesAndRestores(t *testing.T) {
	w := plane.NewWorld(t).WithKey()
	id := plane.Ask[operator.CreateLayerResult](w, "CreateLayer", map[string]any{
		"StackId": w.StackID, "Type": "lb", "CustomRecipes": operator.Recipes{Setup: []string{"shop::web"}},
		"Attributes": map[string]any{"HaproxyStatsPassword": "hunter2", "HaproxyStatsUser": "ops", "EnableHaproxyStats": "true", "RailsStack": nil},
	}).LayerId
	plane.Ask[operator.Empty](w, "UpdateLayer", map[string]any{
		"LayerId": id, "Attributes": map[string]string{"HaproxyStatsPassword": operator.Filtered, "HaproxyStatsUser": ""},
	})
	if got, want := w.LayerAttributes(id), map[string]string{"HaproxyStatsPassword": operator.Filtered, "EnableHaproxyStats": "true"}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}

	w.GoBackTo(w.BackUp(), false)

	for layer, wantsPassword := range map[string]bool{id: true, w.Layers["web"]: false} {
		a := w.Joined("host-" + layer[:8]).Work()
		plane.Ask[operator.Empty](w, "AssignInstance", operator.AssignInstanceRequest{InstanceId: a.Sig.InstanceID, LayerIds: []string{layer}})
		a.Runs = nil
		run := a.Work().Runs[0]
		told := strings.Contains(string(run.CustomJSON), `"haproxy":{"enable_stats":true,"stats_password":"hunter2"}`)
		if told != wantsPassword || slices.Contains(run.Secrets, "hunter2") != wantsPassword {
			t.Errorf("the password is wanted: %v, and the run has %s and the secrets %q", wantsPassword, run.CustomJSON, run.Secrets)
		}
	}
}

func TestBadTypesAndAttributesAreRefusedByName(t *testing.T) {
	w := plane.NewWorld(t).WithKey()
	for want, fields := range map[string]map[string]any{
		`type is \"ecs-cluster\"`:                        {"Type": "ecs-cluster"},
		"memcached-memory is not an attribute":           {"Type": "web", "Attributes": map[string]string{"MemcachedMemory": "1"}},
		"must be apache_passenger or nginx_unicorn":      {"Type": "rails-app", "Attributes": map[string]string{"RailsStack": "puma"}},
		"haproxy-stats-url must be one line":             {"Type": "lb", "Attributes": map[string]string{"HaproxyStatsUrl": "/a\nbind :1"}},
		"ganglia-password is *****FILTERED*****, but no": {"Type": "monitoring-master", "Attributes": map[string]string{"GangliaPassword": operator.Filtered}},
	} {
		fields["StackId"] = w.StackID
		w.Refused(w.Call("CreateLayer", fields), want)
	}
}

func TestTheLayerAttributesOfFormat1AreKeptAndTheirPasswordsSealedAtTheNextWrite(t *testing.T) {
	w := plane.NewWorld(t).WithKey()
	key := ports.Key{Partition: "stack#" + w.StackID, Sort: "stack"}
	old := fmt.Sprintf(`{"format":1,"record":{"id":%q,"name":"shop","region":"us-east-1","chef":"12","layers":[
		{"id":%q,"name":"web","shortname":"web","kept":{"Attributes":{"Jvm":"openjdk","MysqlRootPassword":"hunter2"}}}]}}`, w.StackID, w.Layers["web"])
	first := ports.Key{Partition: key.Partition, Sort: "configuration#000000000001"}
	w.Must(w.DB.Store.Commit(t.Context(), []ports.Write{{Key: first, Action: ports.Delete, Expect: ports.AnyVersion}}, nil))
	w.Must(w.DB.Store.Commit(t.Context(), []ports.Write{{Key: key, Expect: ports.AnyVersion, Data: []byte(old)}}, nil))

	want := map[string]string{"Jvm": "openjdk", "MysqlRootPassword": operator.Filtered}
	for range 2 {
		if got := w.LayerAttributes(w.Layers["web"]); !maps.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		changed := w.Definition()
		changed.CustomJson = "{}"
		plane.Ask[operator.ApplyStackResult](w, "ApplyStack", changed)
	}
	if now := fmt.Sprint(w.Stored()); strings.Contains(now, "hunter2") || !strings.Contains(now, "sealed_attributes") {
		t.Errorf("the records are %s", now)
	}
}
