package provider

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"muster/agent/internal/engine/process"
)

func init() { planners["group"] = func() planner { return &groupAccount{} } }

type groupAccount struct {
	Name      string          `json:"group_name"`
	GID       process.Account `json:"gid"`
	Members   []string        `json:"members"`
	Excluded  []string        `json:"excluded_members"`
	Append    bool            `json:"append"`
	System    bool            `json:"system"`
	NonUnique bool            `json:"non_unique"`
}

func (g *groupAccount) plan(ctx context.Context, r Request) ([]Step, error) {
	if err := checkOperand("group_name", g.Name); err != nil {
		return nil, err
	}
	for _, member := range g.Members {
		if slices.Contains(g.Excluded, member) {
			return nil, fmt.Errorf("%s is in both members and excluded_members: take it out of one", member)
		}
	}
	h := newHostTools(ctx, r, 0)
	gid := flagIf(g.GID != "", append([]string{"-g", string(g.GID)}, flagIf(g.NonUnique, "-o")...)...)
	entry, err := accountEntry(h, "group", g.Name, 4)
	switch {
	case err != nil:
		return nil, err
	case entry == nil && r.Action == "create":
		says := "create the group " + g.Name
		if g.GID != "" {
			says += " with gid " + string(g.GID)
		}
		create := h.step(says, slices.Concat([]string{"groupadd"}, gid, flagIf(g.System, "-r"), []string{g.Name})...)
		return append([]Step{create}, g.planMembers(h, "")...), nil
	case entry == nil:
		return planForAbsentAccount(r, "group", g.Name)
	}
	switch r.Action {
	case "remove":
		return []Step{h.step("remove the group "+g.Name, "groupdel", g.Name)}, nil
	case "create", "modify", "manage":
		var steps []Step
		if g.GID != "" && string(g.GID) != entry[2] {
			says := fmt.Sprintf("change gid from %s to %s", entry[2], g.GID)
			steps = append(steps, h.step(says, slices.Concat([]string{"groupmod"}, gid, []string{g.Name})...))
		}
		return append(steps, g.planMembers(h, entry[3])...), nil
	}
	return nil, r.unsupported()
}

func (g *groupAccount) planMembers(h hostTools, field string) []Step {
	have := strings.FieldsFunc(field, func(r rune) bool { return r == ',' })
	var want []string
	for _, member := range g.Members {
		if member != "" && !slices.Contains(want, member) {
			want = append(want, member)
		}
	}
	if !g.Append {
		if slices.Equal(slices.Sorted(slices.Values(have)), slices.Sorted(slices.Values(want))) {
			return nil
		}
		return []Step{h.step(fmt.Sprintf("change members from %v to %v", have, want), "gpasswd", "-M", strings.Join(want, ","), g.Name)}
	}
	var steps []Step
	for _, member := range want {
		if !slices.Contains(have, member) {
			steps = append(steps, h.step("add the member "+member, "gpasswd", "-a", member, g.Name))
		}
	}
	for _, member := range have {
		if slices.Contains(g.Excluded, member) {
			steps = append(steps, h.step("remove the member "+member, "gpasswd", "-d", member, g.Name))
		}
	}
	return steps
}
