package importer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"muster/cli/internal/repofiles"
	"muster/shared/chefrepo"
	"muster/shared/textfile"
)

// maxNodesBytes is many times what knife prints for the largest stack.
const maxNodesBytes = 512 << 20

// chefNode is a node as knife exports it.
type chefNode struct {
	Name        string          `json:"name"`
	Environment string          `json:"chef_environment"`
	RunList     []string        `json:"run_list"`
	PolicyName  string          `json:"policy_name"`
	PolicyGroup string          `json:"policy_group"`
	Normal      json.RawMessage `json:"normal"`
	Automatic   struct {
		OS       string `json:"os"`
		Packages struct {
			Chef struct {
				Version string `json:"version"`
			} `json:"chef"`
		} `json:"chef_packages"`
	} `json:"automatic"`
}

// readNodes takes files, and folders of them. A file has one node, a list, or the rows of `knife search`.
func readNodes(paths []string) (nodes []chefNode, err error) {
	for _, path := range paths {
		files := []string{path}
		if entries, err := os.ReadDir(path); err == nil {
			files = nil
			for _, entry := range entries {
				if name := entry.Name(); filepath.Ext(name) == ".json" && !strings.HasPrefix(name, ".") {
					files = append(files, filepath.Join(path, name))
				}
			}
		}
		for _, file := range files {
			found, err := readNodeFile(file)
			if err != nil {
				return nil, err
			}
			nodes = append(nodes, found...)
		}
	}
	if len(nodes) == 0 {
		return nil, errors.New("there are no nodes to make layers from; run `knife download nodes` in the chef-repo, or name the output of `knife search node '*:*' -F json`")
	}
	return nodes, nil
}

func readNodeFile(path string) ([]chefNode, error) {
	text, err := textfile.Read(path, maxNodesBytes)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(strings.TrimSpace(text), "[") {
		text = `{"rows":` + text + "}"
	}
	var file struct {
		chefNode
		Rows []chefNode `json:"rows"`
	}
	if err := repofiles.Decode(path, text, &file); err != nil {
		return nil, err
	}
	if file.Rows == nil {
		file.Name = cmp.Or(file.Name, strings.TrimSuffix(filepath.Base(path), ".json"))
		file.Rows = []chefNode{file.chefNode}
	}
	for n, node := range file.Rows {
		if node.Name == "" || node.RunList == nil && node.Environment == "" && node.PolicyName == "" {
			return nil, fmt.Errorf("%s is not what knife exports of nodes, which has a name and a run_list; use -F json without -a", path)
		}
		if node.Environment = cmp.Or(node.PolicyGroup, node.Environment, chefrepo.DefaultEnvironment); node.PolicyName != "" {
			node.RunList = []string{"role[" + node.PolicyName + "]"}
		}
		file.Rows[n] = node
	}
	return file.Rows, nil
}
