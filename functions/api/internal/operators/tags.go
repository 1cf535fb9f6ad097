package operators

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"muster/functions/api/internal/definition"
	"muster/functions/api/internal/refuse"
	"muster/shared/lifecycle"
	"muster/shared/operator"
)

// OpsWorks' limits.
const (
	maxTags     = 40
	maxTagKey   = 127
	maxTagValue = 255
)

// Terraform makes up a stack's ARN, and may not know the account.
var taggable = regexp.MustCompile(`^arn:[a-z-]+:opsworks:[a-z0-9-]*:[0-9]*:(stack|layer)/([^/]+)/?$`)

// tagged finds what an ARN names. The layer is the zero one if that is the stack.
func (c call) tagged(ctx context.Context, arn string) (lifecycle.Stack, lifecycle.Layer, error) {
	switch m := taggable.FindStringSubmatch(arn); {
	case m == nil:
		return lifecycle.Stack{}, lifecycle.Layer{}, refuse.Invalid("ResourceArn is %.200q; give the Arn of a stack or a layer", arn)
	case m[1] == "layer":
		return c.layer(ctx, m[2])
	default:
		s, err := c.stack(ctx, m[2])
		return s, lifecycle.Layer{}, err
	}
}

func (c call) editTags(ctx context.Context, arn string, change func(map[string]string)) (operator.Empty, error) {
	s, layer, err := c.tagged(ctx, arn)
	if err != nil {
		return operator.Empty{}, err
	}
	if layer.ID != "" {
		c.did(s.ID, "changed the tags of the layer %s", layer.Shortname)
	} else {
		c.did(s.ID, "changed the tags of the stack")
	}
	return operator.Empty{}, c.edit(ctx, s, func(d *definition.Draft) error {
		place, tags := &d.Tags, map[string]string{}
		if n := slices.IndexFunc(d.Layers, func(l lifecycle.Layer) bool { return l.ID == layer.ID }); n >= 0 {
			place = &d.Layers[n].Tags
		}
		maps.Copy(tags, *place)
		change(tags)
		*place = tags
		return checkTags(tags)
	})
}

func checkTags(tags map[string]string) error {
	var p definition.Problems
	if len(tags) > maxTags {
		p.Add("that makes %d tags; the limit is %d", len(tags), maxTags)
	}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		if key == "" || utf8.RuneCountInString(key) > maxTagKey || strings.HasPrefix(strings.ToLower(key), "aws:") {
			p.Add("%.140q cannot be a tag's key; use 1 to %d characters that do not begin with aws:", key, maxTagKey)
		} else if utf8.RuneCountInString(tags[key]) > maxTagValue {
			p.Add("the value of the tag %q is over the limit of %d characters", key, maxTagValue)
		}
	}
	return p.Err()
}

func (c call) tagResource(ctx context.Context, r operator.TagResourceRequest) (operator.Empty, error) {
	return c.editTags(ctx, r.ResourceArn, func(tags map[string]string) { maps.Copy(tags, r.Tags) })
}

func (c call) untagResource(ctx context.Context, r operator.UntagResourceRequest) (operator.Empty, error) {
	return c.editTags(ctx, r.ResourceArn, func(tags map[string]string) {
		for _, key := range r.TagKeys {
			delete(tags, key)
		}
	})
}

func (c call) listTags(ctx context.Context, r operator.ListTagsRequest) (result operator.ListTagsResult, err error) {
	page, err := pageOf(r.Page, maxTags)
	if err != nil {
		return result, err
	}
	s, layer, err := c.tagged(ctx, r.ResourceArn)
	tags := s.Tags
	if layer.ID != "" {
		tags = layer.Tags
	}
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(tags)), func(key string) bool { return key <= page.After })
	if len(keys) > page.Limit {
		keys, result.NextToken = keys[:page.Limit], keys[page.Limit-1]
	}
	result.Tags = map[string]string{}
	for _, key := range keys {
		result.Tags[key] = tags[key]
	}
	return result, err
}
