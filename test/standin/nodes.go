package standin

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var nodeID = regexp.MustCompile(`^(i-(\w{8}|\w{17})|mi-\w{17})$`)

// Node is a machine that SSM knows.
type Node struct {
	ID, ActivationID, Role string
	Tags                   map[string]string
	Online                 bool
	// Registrar is the command line of the program that ran the fake amazon-ssm-agent, if one did.
	Registrar []string
}

// AddNode adds an online EC2 instance.
func (s *SSM) AddNode(id string, tags map[string]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.nodes[id] = &Node{ID: id, Tags: tags, Online: true}
}

// SetOnline says whether the SSM agent of a known node is connected.
func (s *SSM) SetOnline(id string, online bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.nodes[id].Online = online
}

// Nodes lists the nodes, by id.
func (s *SSM) Nodes() []Node {
	s.mu.Lock()
	defer s.mu.Unlock()
	return sorted(s.nodes)
}

func sorted[T any](byID map[string]*T) (list []T) {
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		list = append(list, *byID[id])
	}
	return list
}

func (s *SSM) deregister(in struct{ InstanceId string }) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !strings.HasPrefix(in.InstanceId, "mi-") {
		return nil, refuse("ValidationException", "%q is not the id of a managed instance", in.InstanceId)
	}
	if s.nodes[in.InstanceId] == nil {
		return nil, refuse("InvalidInstanceId", "%s is not registered", in.InstanceId)
	}
	delete(s.nodes, in.InstanceId)
	return struct{}{}, nil
}

type describeInput struct {
	Filters []struct {
		Key    string
		Values []string
	}
	MaxResults int
	NextToken  string
}

func (s *SSM) describe(in describeInput) (any, error) {
	size := cmp.Or(in.MaxResults, 10)
	if size < 5 || size > 50 {
		return nil, refuse("ValidationException", "MaxResults must be from 5 to 50")
	}
	nodes := slices.DeleteFunc(s.Nodes(), func(n Node) bool { return n.ID <= in.NextToken })
	for _, filter := range in.Filters {
		field, known := map[string]func(Node) string{
			"InstanceIds":   func(n Node) string { return n.ID },
			"ActivationIds": func(n Node) string { return n.ActivationID },
		}[filter.Key]
		if !known {
			return nil, refuse("InvalidFilterKey", "the stand-in cannot filter by %q", filter.Key)
		}
		if len(filter.Values) == 0 || len(filter.Values) > 100 {
			return nil, refuse("ValidationException", "a filter must have 1 to 100 values")
		}
		nodes = slices.DeleteFunc(nodes, func(n Node) bool { return !slices.Contains(filter.Values, field(n)) })
	}
	reply := map[string]any{}
	if len(nodes) > size {
		nodes = nodes[:size]
		reply["NextToken"] = nodes[size-1].ID
	}
	list := []map[string]string{}
	for _, n := range nodes {
		item := map[string]string{"InstanceId": n.ID, "PingStatus": "ConnectionLost", "PlatformType": "Linux", "ResourceType": "EC2Instance"}
		if n.Online {
			item["PingStatus"] = "Online"
		}
		if n.ActivationID != "" {
			item["ActivationId"], item["IamRole"], item["ResourceType"] = n.ActivationID, n.Role, "ManagedInstance"
		}
		list = append(list, item)
	}
	reply["InstanceInformationList"] = list
	return reply, nil
}
