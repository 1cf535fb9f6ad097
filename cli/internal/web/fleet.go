package web

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"muster/shared/operator"
)

type summary = operator.InstanceSummary

// group is a kind of instance that the overview counts, and filters by.
type group struct {
	Key, Label, Tone string
	holds            func(summary) bool
}

func failing(i summary) bool { return tone(i.Status) == "bad" || i.Troubled }

var groups = []group{
	{"online", "Online", "good", func(i summary) bool { return i.Status == "online" }},
	{"changing", "Changing", "busy", func(i summary) bool { return tone(i.Status) == "busy" }},
	{"failing", "Failing", "bad", failing},
	{"behind", "Behind", "warn", func(i summary) bool { return i.Behind }},
	{"registered", "Unassigned", "idle", func(i summary) bool { return i.Status == "registered" }},
	{"stopped", "Stopped", "idle", func(i summary) bool { return i.Status == "stopped" }},
}

type tally struct {
	group
	Count int
}

func tallies(all []summary) []tally {
	counted := make([]tally, len(groups))
	for n, g := range groups {
		counted[n] = tally{g, len(where(all, g.holds))}
	}
	return counted
}

func where[T any](all []T, holds func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !holds(item) })
}

func each[In, Out any](all []In, of func(In) Out) []Out {
	out := make([]Out, len(all))
	for n, item := range all {
		out[n] = of(item)
	}
	return out
}

// layerList is a stack's layers, in its order.
type layerList []operator.Layer

func (v *visit) layers(ctx context.Context) (layerList, error) {
	return v.api.DescribeLayers(ctx, operator.DescribeLayersRequest{StackId: v.Stack.StackId})
}

func (l layerList) place(id string) int {
	return slices.IndexFunc(l, func(layer operator.Layer) bool { return layer.LayerId == id })
}

// Names lists the short names of layers. Those that have been deleted are left out.
func (l layerList) Names(ids []string) []string {
	var names []string
	for _, id := range ids {
		if n := l.place(id); n >= 0 {
			names = append(names, l[n].Shortname)
		}
	}
	return names
}

func (v *visit) summaries(ctx context.Context) ([]summary, error) {
	return v.api.DescribeInstanceSummaries(ctx, operator.DescribeInstanceSummariesRequest{StackId: v.Stack.StackId})
}

// describe reads up to 100 instances whole, in order. One may be deleted meanwhile.
func (v *visit) describe(ctx context.Context, ids ...string) ([]operator.Instance, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	found, err := v.api.DescribeInstances(ctx, operator.DescribeInstancesRequest{InstanceIds: ids, IncludeDeleted: true})
	if slices.ContainsFunc(found, func(i operator.Instance) bool { return i.StackId != v.Stack.StackId }) {
		return nil, absent("The stack %s has no such instance.", v.Stack.Name)
	}
	return found, err
}

// filter is what the overview's form asks for. Layer is a short name, or noLayer.
type filter struct{ Search, Status, Layer string }

const noLayer = "(none)"

func (f filter) Set() bool { return f != filter{} }

func (f filter) passes(i summary, layers layerList) bool {
	names := layers.Names(i.LayerIds)
	known := strings.ToLower(strings.Join(append(names, i.Hostname, i.Status, i.PrivateIp, i.PublicIp), " "))
	for word := range strings.FieldsSeq(strings.ToLower(f.Search)) {
		if !strings.Contains(known, word) && word != i.InstanceId {
			return false
		}
	}
	inGroup := slices.ContainsFunc(groups, func(g group) bool { return g.Key == f.Status && g.holds(i) })
	return (f.Status == "" || f.Status == i.Status || inGroup) &&
		(f.Layer == "" || slices.Contains(names, f.Layer) || f.Layer == noLayer && len(names) == 0)
}

// arrange sorts by first layer, with the unassigned last, and then by name.
func arrange(all []summary, layers layerList) {
	rank := func(i summary) int {
		if len(i.LayerIds) == 0 {
			return len(layers)
		}
		return layers.place(i.LayerIds[0])
	}
	slices.SortStableFunc(all, func(a, b summary) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), byName(a.Hostname, b.Hostname)) })
}

// byName puts web2 before web10.
func byName(a, b string) int {
	stemA, numberA := numbered(a)
	stemB, numberB := numbered(b)
	return cmp.Or(cmp.Compare(stemA, stemB), cmp.Compare(numberA, numberB))
}

func numbered(hostname string) (stem string, number int) {
	stem = strings.TrimRight(hostname, "0123456789")
	number, _ = strconv.Atoi(hostname[len(stem):]) // none counts as 0
	return strings.ToLower(stem), number
}

// problems says what is wrong with an instance, or keeps it waiting.
func problems(i operator.Instance) []string {
	var all []string
	if tone(i.Status) == "bad" {
		all = append(all, i.StatusReason)
	}
	for _, p := range [][2]string{{"", i.Halted}, {"Agent: ", i.AgentProblem}, {"SSH users: ", i.UsersProblem}, {"", i.Behind}} {
		if p[1] != "" && !slices.Contains(all, p[1]) {
			all = append(all, p[0]+p[1])
		}
	}
	return all
}
