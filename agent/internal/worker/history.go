package worker

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"muster/agent/internal/secret"
	"muster/agent/internal/state"
	"muster/shared/ordered"
	"muster/shared/protocol"
)

const historyDir = "commands"

// Stored is a run as it is kept for the commands of opsworks-agent-cli.
type Stored struct {
	// Run has its Peers complete, and no secret or URL.
	Run protocol.Run `json:"run"`
	// Filtered says that secrets were taken out.
	Filtered bool `json:"filtered,omitempty"`
	// Version is that of the agent that ran it.
	Version string `json:"version"`
}

// LogPath is where a stored run's log is, unless it has been pruned.
func (s Stored) LogPath(root state.Root) string {
	return Settings{Root: root}.blobPath(s.Run.CommandID, protocol.UploadLog)
}

func historyPath(root state.Root, run protocol.Run) string {
	return root.State(historyDir, fileName(run.CommandID)+".json")
}

// History lists the stored runs, oldest first. It passes over a file that is damaged.
func History(root state.Root) ([]Stored, error) {
	entries, err := os.ReadDir(root.State(historyDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	type dated struct {
		Stored
		ranAt int64
	}
	var found []dated
	for _, entry := range entries {
		var s Stored
		if info, err := entry.Info(); err == nil && !strings.HasPrefix(entry.Name(), ".") && state.Load(root.State(historyDir, entry.Name()), &s) == nil {
			found = append(found, dated{s, info.ModTime().UnixNano()})
		}
	}
	slices.SortStableFunc(found, func(a, b dated) int { return cmp.Compare(a.ranAt, b.ranAt) })
	runs := make([]Stored, len(found))
	for n, d := range found {
		runs[n] = d.Stored
	}
	return runs, nil
}

// remember stores the run. It drops the oldest, and when the host leaves its layers, all that it had from them.
func (o order) remember() error {
	run, err := withoutSecrets(o.Run)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(o.Root.State(historyDir), 0o700); err != nil {
		return err
	}
	if run.Self.Status == "unassigning" { // no later command is sure to come
		run = protocol.Run{
			CommandID: run.CommandID, Type: run.Type, Cause: run.Cause, SentAt: run.SentAt,
			Stack: run.Stack, Layers: run.Layers, Self: run.Self, Peers: run.Peers, Users: run.Users,
		}
		run.Self.LayerIDs = nil
	}
	if len(run.Self.LayerIDs) == 0 {
		earlier, err := History(o.Root)
		if err != nil {
			return err
		}
		for _, s := range earlier {
			if len(s.Run.Self.LayerIDs) > 0 {
				if err := os.Remove(historyPath(o.Root, s.Run)); err != nil {
					return err
				}
			}
		}
	}
	pruneOldest(o.Root.State(historyDir), ".json", keptLogs-1)
	return state.Save(historyPath(o.Root, run), Stored{Run: run, Filtered: len(o.Run.Secrets) > 0, Version: o.Version})
}

// ownFields of a run are Muster's own words, which a short secret might match by chance. Any other is searched.
var ownFields = []string{"command_id", "type", "sent_at", "stack", "layers", "self", "core", "recipes", "cookbooks", "chef_repo"}

func withoutSecrets(run protocol.Run) (clean protocol.Run, err error) {
	values := run.Secrets
	run.Secrets, run.Roster, run.Node, run.Nodes = nil, nil, nil, nil
	run.CookbookChanges = nil
	if run.Cookbooks != nil {
		run.Cookbooks = &protocol.Download{SHA256: run.Cookbooks.SHA256}
	}
	if run.DataBagSecret = ""; run.ChefRepo != nil {
		run.ChefRepo = &protocol.Download{SHA256: run.ChefRepo.SHA256}
	}
	if len(values) == 0 {
		return run, nil
	}
	peers := run.Peers
	defer func() { clean.Peers = peers }()
	run.Peers = nil // which may be thousands
	fields, err := ordered.From(run)
	if err != nil {
		return clean, err
	}
	set := secret.NewSet(values)
	hide := func(value any) (any, bool) {
		text, isText := value.(string)
		if text != "" && slices.Contains(values, text) {
			return secret.Mask, true
		}
		return set.Hide(text), isText
	}
	for name, value := range fields.All() {
		if !slices.Contains(ownFields, name) {
			fields.Set(name, ordered.Map(value, hide))
		}
	}
	data, err := json.Marshal(fields)
	if err == nil {
		err = json.Unmarshal(data, &clean)
	}
	return clean, err
}
