package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

const nodeFormat = 1

// savedNode is what one run hands to the next. Attributes stay raw, to keep the order of their keys.
type savedNode struct {
	Format  int             `json:"format"`
	Name    string          `json:"name"`
	RunList []string        `json:"run_list"`
	Normal  json.RawMessage `json:"normal"`
	Levels  json.RawMessage `json:"levels,omitempty"`
}

func (n savedNode) encode() ([]byte, error) {
	n.Format = nodeFormat
	return json.Marshal(n)
}

// save answers node.save.
func (r *run) save(_ context.Context, n savedNode) (any, error) {
	node, err := n.encode()
	if err != nil || r.options.SaveNode == nil {
		return nil, err
	}
	return nil, r.options.SaveNode(node)
}

// nodeInput is the attributes that a run starts with. Each field is a JSON object, or nil.
type nodeInput struct {
	Fallback json.RawMessage `json:"fallback"`
	Given    json.RawMessage `json:"given"`
	Saved    json.RawMessage `json:"saved"`
}

func readNodeInput(o Options) (nodeInput, error) {
	input := nodeInput{Fallback: o.Fallback}
	if len(bytes.TrimSpace(o.JSON)) > 0 {
		input.Given = bytes.TrimPrefix(o.JSON, []byte("\ufeff"))
		if err := checkObject(input.Given); err != nil {
			return input, fmt.Errorf("reading the JSON attributes: %w", err)
		}
	}
	if len(o.SavedNode) == 0 {
		return input, nil
	}
	var saved savedNode
	if err := json.Unmarshal(o.SavedNode, &saved); err != nil {
		return input, fmt.Errorf("reading the saved node: %w", err)
	}
	if saved.Format > nodeFormat {
		return input, fmt.Errorf("the saved node has format %d, and this agent knows format %d: upgrade the agent", saved.Format, nodeFormat)
	}
	input.Saved = saved.Normal
	return input, nil
}

func checkObject(data []byte) error {
	err := json.Unmarshal(data, &struct{}{})
	if syntax := new(json.SyntaxError); errors.As(err, &syntax) {
		return fmt.Errorf("line %d: %w", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
	}
	if err != nil {
		return errors.New(`they must be an object, such as {"run_list": ["shop::web"]}`)
	}
	return nil
}
