package stackdata

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"muster/shared/protocol"
)

func shop(custom string) protocol.Run {
	self := protocol.Peer{ID: "i1", Hostname: "web1", Status: "running_setup", PrivateIP: "10.0.0.1", LayerIDs: []string{"l2", "l1"}}
	return protocol.Run{
		CommandID: "c1", Type: protocol.Setup, SentAt: time.Unix(1462100400, 0), CustomJSON: json.RawMessage(custom),
		Stack:  protocol.Stack{ID: "s1", Name: "My Shop"},
		Layers: []protocol.Layer{{ID: "l1", Shortname: "web"}, {ID: "l2", Shortname: "db"}},
		Self:   self,
		Peers: Peers([]protocol.Peer{
			{ID: "i1", Hostname: "web1", Status: "online"},
			{ID: "i2", Hostname: "web2", Status: "online", PrivateIP: "10.0.0.2", LayerIDs: []string{"l1"}},
		}, self),
	}
}

func wantAt(t *testing.T, value any, path, want string) {
	t.Helper()
	document, isText := value.([]byte)
	if !isText {
		document, _ = json.Marshal(value)
	}
	for key := range strings.SplitSeq(path, ".") {
		var fields map[string]json.RawMessage
		if err := json.Unmarshal(document, &fields); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		document = fields[key]
	}
	if string(document) != want {
		t.Errorf("%s = %s, want %s", path, document, want)
	}
}

func TestAttributesLieUnderTheCustomJSON(t *testing.T) {
	data, err := Build(shop(`{"big": 12345678901234567890, "ratio": 1.0, "opsworks": {"stack": {"name": "mine"}, "applications": null}}`), "1", false)
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"big": "12345678901234567890", "ratio": "1.0", "deploy": "{}", "ssh_users": "{}",
		"opsworks.stack.name": `"mine"`, "opsworks.stack.id": `"s1"`, "opsworks.applications": "null",
		"opsworks.activity": `"setup"`, "opsworks.sent_at": "1462100400",
		"opsworks.instance.layers": `["db","web"]`, "opsworks.instance.ip": "null",
		"opsworks.layers.web.instances.web2.private_ip": `"10.0.0.2"`,
		"opsworks.layers.web.instances.web1":            "", // only online instances are listed
		"opsworks.layers.db.instances":                  "{}",
	} {
		wantAt(t, data.Attributes, path, want)
	}
}

func TestBags(t *testing.T) {
	data := build(t, shop(`{"opsworks": {"data_bags": {"db": {"main": {"port": 5432}}}}}`), false)
	for _, c := range [][3]string{
		{"aws_opsworks_instance/web1", "self", "true"}, {"aws_opsworks_instance/web1", "status", `"running_setup"`},
		{"aws_opsworks_instance/web2", "self", "false"}, {"aws_opsworks_instance/web2", "layer_ids", `["l1"]`},
		{"aws_opsworks_layer/web", "packages", "[]"}, {"aws_opsworks_stack/My_Shop", "name", `"My Shop"`},
		{"aws_opsworks_command/setup", "sent_at", `"2016-05-01T11:00:00+00:00"`}, {"aws_opsworks_command/setup", "iam_user_arn", "null"},
		{"db/main", "id", `"main"`}, {"db/main", "port", "5432"},
	} {
		bag, id, _ := strings.Cut(c[0], "/")
		wantAt(t, data.Bags()[bag]()[id], c[1], c[2])
	}
	if items := data.Bags()["aws_opsworks_app"](); len(items) > 0 {
		t.Errorf("the app bag holds %v", items)
	}
}

func TestBadCustomBagsAreNamed(t *testing.T) {
	for bags, want := range map[string]string{
		`[]`: "opsworks.data_bags in", `{"db": 1}`: "opsworks.data_bags.db in", `{"db": {"x": 1}}`: "opsworks.data_bags.db.x",
		`{"..": {}}`: `bag ".."`, `{"db": {"../x": {}}}`: `item "../x"`,
	} {
		_, err := Build(shop(`{"opsworks": {"data_bags": `+bags+`}}`), "1", false)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", bags, err, want)
		}
	}
}

func TestALaunchedPeerHasItsEC2Fields(t *testing.T) {
	run := shop("{}")
	run.Peers[1].EC2 = &protocol.EC2{InstanceID: "i-2", InstanceType: "t4g.small", PrivateDNS: "ip-10-0-0-2"}
	data, err := Build(run, "1", false)
	if err != nil {
		t.Fatal(err)
	}
	item, err := json.Marshal(instanceItem(run, run.Peers[1]))
	if err != nil {
		t.Fatal(err)
	}
	wantAt(t, item, "ec2_instance_id", `"i-2"`)
	wantAt(t, item, "infrastructure_class", `"ec2"`)
	wantAt(t, data.Attributes, "opsworks.layers.web.instances.web2.instance_type", `"t4g.small"`)
	wantAt(t, data.Attributes, "opsworks.layers.web.instances.web2.private_dns_name", `"ip-10-0-0-2"`)
	wantAt(t, data.Attributes, "opsworks.instance.aws_instance_id", "null")
}

func TestAnAppGetsTheLoginOfItsRegisteredDatabase(t *testing.T) {
	run := shop(`{}`)
	run.Apps = []protocol.App{{Shortname: "shop", Chosen: true, DataSources: []protocol.DataSource{{Type: "RdsDbInstance", ARN: "ours"}}}}
	run.Databases = []protocol.Database{
		{ARN: "ours", Identifier: "a", Engine: "postgres", Address: "a.example.test", Port: 5432, User: "app", Password: "hunter2"},
		{ARN: "other", Identifier: "b", Engine: "mysql", Address: "b.example.test"},
	}
	data, err := Build(run, "1", false)
	if err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string]string{
		"adapter": `"postgresql"`, "host": `"a.example.test"`, "port": "5432", "database": `"shop"`, "username": `"app"`, "password": `"hunter2"`,
	} {
		wantAt(t, data.Attributes, "deploy.shop.database."+key, want)
	}
}

func TestRecipesSeeVolumesAndAddresses(t *testing.T) {
	run := shop("")
	run.Volumes = []protocol.Volume{{ID: "vol-1", Device: "/dev/nvme1n1", MountPoint: "/vol/db", FileSystem: "ext4"}, {ID: "vol-2", Device: "/dev/sdg"}}
	run.Peers[1].EC2 = &protocol.EC2{ElasticIP: "203.0.113.7"}
	data, err := Build(run, "1", false)
	if err != nil {
		t.Fatal(err)
	}
	wantAt(t, data.Attributes, "ebs", `{"devices":{"/dev/nvme1n1":{"fstype":"ext4","mount_point":"/vol/db","volume_id":"vol-1"},`+
		`"/dev/sdg":{"fstype":null,"mount_point":null,"volume_id":"vol-2"}},"raids":{}}`)
	wantAt(t, data.Attributes, "opsworks.layers.web.instances.web2.elastic_ip", `"203.0.113.7"`)
	wantAt(t, data.bag(instanceBag), "web2.elastic_ip", `"203.0.113.7"`)
	wantAt(t, data.bag(instanceBag), "web1.elastic_ip", "null")
}

func TestInstancesWaitUntilTheyAreReadUnlessCustomJSONChangesThem(t *testing.T) {
	data, err := BuildLazily(shop(`{"opsworks": {"layers": {"db": {"instances": {"far": {"private_ip": "10.9.9.9"}}}}}}`), "1", false)
	if err != nil || fmt.Sprint(data.Later) != "[[opsworks layers web instances]]" {
		t.Fatalf("got %v, %v", data.Later, err)
	}
	wantAt(t, data.Attributes, "opsworks.layers.web.instances", "{}")
	saved := map[string]json.RawMessage{"i2": []byte(`{"sha256":"a","normal":{"port":1,"ipaddress":"mine"},"levels":{"default":{"port":2,"size":2},"override":{"size":3}}}`)}
	nodes := data.Nodes(protocol.ChefRepo{}, saved, io.Discard)
	if len(nodes) != 2 {
		t.Fatalf("got %v", nodes)
	}
	wantAt(t, nodes[0].Head, "ipaddress", `"10.9.9.9"`)
	wantAt(t, nodes[1].Head, "roles", `["web"]`)
	if got := fmt.Sprint(nodes[1].Body()); got != "map[port:1 size:3]" {
		t.Errorf("web2 has %s", got)
	}
}

func TestAnItemKeepsItsOrderAndLosesKnifesWrapping(t *testing.T) {
	bags := build(t, shop(`{"opsworks": {"data_bags": {"db": {"plain": {"z": 1, "a": 2},
		"exported": {"json_class": "Chef::DataBagItem", "raw_data": {"id": "main", "port": 1}}}}}}`), false).Bags()
	if got, _ := json.Marshal(bags["db"]()); string(got) != `{"main":{"id":"main","port":1},"plain":{"z":1,"a":2,"id":"plain"}}` {
		t.Errorf("the bag holds %s", got)
	}
	if got, _ := json.Marshal(bags["aws_opsworks_instance"]()["web1"]); !strings.HasSuffix(string(got), `"id":"web1"}`) {
		t.Errorf("the id is not last in %s", got)
	}
}
