package definition

import (
	"crypto/rand"
	"maps"
	"testing"

	"muster/shared/operator"
)

func declare(t *testing.T, before Draft, layerType string, attributes map[string]string) Draft {
	t.Helper()
	request := operator.ApplyStackRequest{Name: "shop", Layers: []operator.LayerSpec{{Shortname: "l", Type: layerType, TypeAttributes: attributes}}}
	after, err := Declared(before, request, "us-east-1", Fresh{NewID: rand.Text})
	if err != nil {
		t.Fatal(err)
	}
	return after
}

func TestAStackFileReplacesALayersAttributesButForTheDatabasesPassword(t *testing.T) {
	type values = map[string]string
	balancer := declare(t, Draft{}, "lb", values{"HaproxyStatsUser": "ops", "HaproxyStatsPassword": "secret"})
	database := declare(t, Draft{}, "db-master", values{"MysqlRootPassword": "secret"})
	for name, c := range map[string]struct {
		after Draft
		want  values
	}{
		"one is left out":            {declare(t, balancer, "lb", values{"HaproxyStatsUser": "me"}), values{"HaproxyStatsUser": "me"}},
		"a password is filtered":     {declare(t, balancer, "lb", values{"HaproxyStatsPassword": operator.Filtered}), values{"HaproxyStatsPassword": "secret"}},
		"the type changes":           {declare(t, balancer, "web", nil), nil},
		"the database's is left out": {declare(t, database, "db-master", nil), values{"MysqlRootPassword": "secret"}},
	} {
		if got := c.after.wholeLayers()[0].Attributes; !maps.Equal(got, c.want) {
			t.Errorf("when %s, the attributes are %v; want %v", name, got, c.want)
		}
	}
	config, passwords := balancer.Configuration()
	if id := balancer.Layers[0].ID; config.Layers[id].Attributes["HaproxyStatsPassword"] != operator.Filtered || passwords[id]["HaproxyStatsPassword"] != "secret" {
		t.Errorf("the configuration has %v, and the passwords to seal are %v", config.Layers[id].Attributes, passwords[id])
	}
}
