package stackfile

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"muster/shared/operator"
	"muster/test/plane"
)

// everyField gives each field of a stack and of a layer a value other than its default.
const everyField = `
stack: full
chef: "11.10"
agent: LATEST
json: {port: 8080}
secrets: {db: {password: {env: DB_PASSWORD}}}
core: {motd: false}
notify: [{url: "https://hooks.example.com/T0", on: [drift]}]
settings:
  heartbeat: 11s
  silence-timeout: 77s
  answer-timeout: 33s
  run-timeout: 44s
  boot-timeout: 55s
  retention: 66d
  configure-wait: 7s
  configure-by: heartbeat
  audit: 6h
  enforce: true
  catch-up: false
layers:
  web:
    name: The web
    type: lb
    attributes: {haproxy-stats-user: ops, haproxy-stats-password: hunter22}
    setup: [shop::web]
    configure: [shop::web]
    deploy: [shop::web]
    undeploy: [shop::web]
    shutdown: [shop::web]
    json: {workers: 4}
    packages: [git]
    target-groups: ["arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/web/0123456789abcdef"]
    volumes: [{mount-point: /vol/db, size: 100, type: gp3, iops: 4000, throughput: 200, encrypted: true}]
    elastic-ip: true
    heal: true
    install-updates-on-boot: true
    shutdown-timeout: 99s
    load-scaling:
      up: {cpu: 71, memory: 72, load: 7, count: 2, wait: 3m, pause: 4m}
      down: {cpu: 21, memory: 22, load: 2, count: 3, wait: 6m, pause: 7m}
`

// leaves calls visit with the path of each field within a structure that is not itself one.
func leaves(path string, v reflect.Value, visit func(path string, leaf reflect.Value)) {
	switch {
	case v.Kind() == reflect.Pointer && !v.IsNil() && v.Elem().Kind() == reflect.Struct:
		leaves(path, v.Elem(), visit)
	case v.Kind() == reflect.Struct && !strings.HasSuffix(v.Type().Name(), "Time"):
		for field, value := range v.Fields() {
			if field.Anonymous {
				leaves(path, value, visit)
			} else {
				leaves(strings.TrimPrefix(path+"."+field.Name, "."), value, visit)
			}
		}
	default:
		visit(path, v)
	}
}

func within(path string, fields string) bool {
	return slices.ContainsFunc(strings.Fields(fields), func(field string) bool { return strings.HasPrefix(path+".", field+".") })
}

// The fields of the request that everyField leaves alone. A stack file cannot name them, or other tests cover them.
const (
	notOfTheStack = "Layers Apps Instances Rollout DryRun MissingBuiltIn IfVersion MayDisrupt AllowLocalMachines ChefRepo DataBagSecret ConfigurationManager.Name"
	notOfTheLayer = "LifecycleEventConfiguration.Shutdown.DelayUntilElbConnectionsDrained LoadScaling.UpScaling.Alarms LoadScaling.DownScaling.Alarms"
)

func TestNoFieldIsLostBetweenTheFileTheAPITheStoreAndTheReply(t *testing.T) {
	w := plane.NewWorld(t).WithKey()
	t.Setenv("DB_PASSWORD", "hunter33")
	request, faults := read(everyField)
	if len(faults) > 0 {
		t.Fatal(faults)
	}
	request.CookbooksSha256 = w.Definition().CookbooksSha256
	filled := func(what string, value any, except string) {
		leaves("", reflect.ValueOf(value), func(path string, leaf reflect.Value) {
			if leaf.IsZero() && !within(path, except) {
				t.Errorf("%s has no %s; if the field is new, follow CONTRIBUTING.md", what, path)
			}
		})
	}
	filled("the request", request, notOfTheStack)
	filled("the request's layer", request.Layers[0], notOfTheLayer)

	id := plane.Ask[operator.ApplyStackResult](w, "ApplyStack", request).StackId
	stack, err := w.DB.Stack(t.Context(), id)
	w.Must(err)
	config, err := w.DB.Configuration(t.Context(), stack)
	w.Must(err)
	filled("the stored stack", stack, "Apps Access Agent.ReleaseID CookbooksSource Migrated Candidate Earlier Abandoned Returning LastRollout Kept Tags FencedUntil")
	filled("the stored configuration", config, "ChefRepoSHA256")
	filled("the stored layer", stack.Layers[0], "ShutdownAsGiven Kept Tags")
	filled("the stored layer's configuration", config.Layers[stack.Layers[0].ID], "BuiltIn")

	layerIDs := []string{stack.Layers[0].ID}
	described := plane.Ask[operator.DescribeStacksResult](w, "DescribeStacks", operator.DescribeStacksRequest{StackIds: []string{id}}).Stacks[0]
	layer := plane.Ask[operator.DescribeLayersResult](w, "DescribeLayers", operator.DescribeLayersRequest{LayerIds: layerIDs}).Layers[0]
	scaling := plane.Ask[operator.DescribeLoadBasedAutoScalingResult](w, "DescribeLoadBasedAutoScaling", operator.DescribeLoadBasedAutoScalingRequest{LayerIds: layerIDs})
	// A reply has the defaults of core setup too, and no password.
	described.Settings.Core = map[string]bool{"motd": described.Settings.Core["motd"]}
	layer.Attributes["HaproxyStatsPassword"] = strings.Replace(layer.Attributes["HaproxyStatsPassword"], operator.Filtered, "hunter22", 1)
	sameInReply(t, request, described, notOfTheStack+" Notify Secrets")
	if want := []operator.Webhook{{Host: "hooks.example.com", On: []string{"drift"}}}; !reflect.DeepEqual(described.Notify, want) {
		t.Errorf("the reply's webhooks are %v", described.Notify)
	}
	sameInReply(t, request.Layers[0], struct {
		operator.Layer
		InstallUpdates *bool
		TypeAttributes map[string]string
		LoadScaling    operator.LoadScaling
		Volumes        []operator.VolumeConfiguration
		ElasticIp      *bool
	}{layer, layer.InstallUpdatesOnBoot, layer.Attributes, scaling.LoadBasedAutoScalingConfigurations[0].LoadScaling, layer.VolumeConfigurations, layer.AutoAssignElasticIps}, notOfTheLayer)

	request.DryRun = true
	planned := func() []operator.Change {
		return plane.Ask[operator.ApplyStackResult](w, "ApplyStack", request).Changes
	}
	if changes := planned(); len(changes) > 0 {
		t.Fatalf("the same file plans %v", changes)
	}
	// The CLI applies nothing that a plan does not show, so a field that is not compared would never be written.
	compared := func(value any, except string) {
		leaves("", reflect.ValueOf(value), func(path string, leaf reflect.Value) {
			if within(path, except) {
				return
			}
			was := reflect.ValueOf(leaf.Interface())
			leaf.SetZero()
			if len(planned()) == 0 {
				t.Errorf("a plan does not show a change of %s", path)
			}
			leaf.Set(was)
		})
	}
	// Without these, the request is refused.
	compared(&request, notOfTheStack+" Name CookbooksSha256 Settings.HeartbeatSeconds")
	compared(&request.Layers[0], notOfTheLayer+" Shortname Type")
}

func sameInReply(t *testing.T, request, reply any, except string) {
	t.Helper()
	text := func(v reflect.Value) string {
		data, _ := json.Marshal(v.Interface())
		return string(data)
	}
	replied := map[string]string{}
	leaves("", reflect.ValueOf(reply), func(path string, leaf reflect.Value) { replied[path] = text(leaf) })
	leaves("", reflect.ValueOf(request), func(path string, leaf reflect.Value) {
		if replied[path] != text(leaf) && !within(path, except) {
			t.Errorf("%s was sent as %s, and the reply has %q", path, text(leaf), replied[path])
		}
	})
}
