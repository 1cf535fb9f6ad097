package stackfile

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"

	"muster/cli/internal/berksfile"
	"muster/shared/client"
	"muster/shared/cookbooks"
)

// loadCookbooks returns the faults that lie in the cookbooks' own files.
func (d *decoder) loadCookbooks(ctx context.Context, stack *Stack) error {
	if d.cookbooks == nil {
		return nil
	}
	given := []entry{*d.cookbooks}
	if items := d.cookbooks.value.items; len(items) > 0 {
		given = nil
		for _, item := range items {
			given = append(given, entry{"an item of cookbooks", item.line, item})
		}
	}
	sources := make([]cookbooks.Source, len(given))
	for n, e := range given {
		text := d.text(e)
		if text == "" {
			return nil
		}
		sources[n] = cookbooks.Source(text).From(d.folderOf(e.value.line))
	}
	packed, err := berksfile.Pack(ctx, os.Stderr, slices.Concat(d.secretFiles, d.files), sources...)
	var index *cookbooks.Index
	if err == nil {
		index, err = cookbooks.Read(bytes.NewReader(packed.Archive))
	}
	if fault, ok := errors.AsType[*cookbooks.SourceError](err); ok {
		d.add(given[fault.Index].line, "%v", err)
		return nil
	} else if err != nil {
		d.add(d.cookbooks.line, "%v", err)
		return nil
	}
	stack.Cookbooks, stack.index, stack.Request.CookbooksSha256 = packed, index, client.Digest(packed.Archive)
	stack.Warnings = append(stack.Warnings, packed.Warnings...)
	for _, left := range packed.LeftOut {
		if left.Warn {
			stack.Warnings = append(stack.Warnings, left.Path+" is not published, as "+left.Why)
		}
	}
	for _, place := range index.Unchecked() {
		stack.Warnings = append(stack.Warnings, place+": this dependency is computed or conditional, so it is not checked before a run")
	}
	return index.CheckDependencies()
}
