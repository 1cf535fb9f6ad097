package stackdata

import (
	"maps"
	"slices"

	"muster/shared/protocol"
)

// activities are the types of command that OpsWorks had too.
var activities = []protocol.CommandType{
	protocol.Setup, protocol.Configure, protocol.Shutdown, protocol.Deregister, protocol.ExecuteRecipes, protocol.Deploy, protocol.Undeploy, protocol.SyncUsers,
}

func (d Data) items(bag string) []any {
	items := []any{}
	all := d.bag("aws_opsworks_" + bag)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		items = append(items, all[name])
	}
	return items
}

// Internal is a run in the form that `opsworks-agent-cli get_json --internal` showed.
func (d Data) Internal(run protocol.Run, agentVersion string) any {
	return object{"aws_opsworks_agent": object{
		"version": agentVersion, "valid_client_activities": activities, "command": d.bags["aws_opsworks_command"][string(activity(run))],
		"resources": object{
			"apps": d.items("app"), "layers": d.items("layer"), "instances": d.items("instance"), "users": d.items("user"),
			"elastic_load_balancers": d.items("elastic_load_balancer"), "rds_db_instances": d.items("rds_db_instance"),
			"stack": d.items("stack")[0], "ecs_clusters": d.items("ecs_cluster"), "volumes": []object{},
		},
		// Bytes are written as base64. Custom data bags are inside the custom JSON.
		"chef": object{"customer_recipes": list(run.Recipes), "customer_json": []byte(run.CustomJSON), "customer_data_bags": nil},
	}}
}

// State is the stack as `opsworks-agent-cli stack_state` showed it.
func State(run protocol.Run, agentVersion string) any {
	node, _ := attributes(run, agentVersion, nil)["opsworks"].(object)
	layers, _ := node["layers"].(object)
	for name := range layers {
		layers[name] = merge(layerEntry(run, name), object{"instances": Data{run: run}.Instances(name)})
	}
	return object{
		"last_command": object{"sent_at": timestamp(run.SentAt), "activity": activity(run)},
		"instance":     node["instance"], "layers": node["layers"], "applications": node["applications"], "stack": node["stack"],
		"agent": object{"valid_activities": activities},
	}
}
