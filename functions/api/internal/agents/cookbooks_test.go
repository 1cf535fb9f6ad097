package agents_test

import (
	"context"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"muster/shared/operator"
	"muster/shared/ports"
	"muster/shared/protocol"
	"muster/test/plane"
)

func TestChangesAreOnlyFromTheStacksOwnCookbooks(t *testing.T) {
	a := plane.NewWorld(t).Joined("a").Work().Assign("web").Work()
	definition := a.Definition()
	earlier := definition.CookbooksSha256
	definition.CookbooksSha256 = a.Upload("name 'shop' # edited")
	plane.Ask[operator.ApplyStackResult](a.World, "ApplyStack", definition)
	other := a.Definition()
	other.Name, other.CookbooksSha256 = "other", a.Upload("name 'shop' # of another stack")
	plane.Ask[operator.ApplyStackResult](a.World, "ApplyStack", other)
	plane.Ask[operator.CreateDeploymentResult](a.Work().World, "CreateDeployment", operator.CreateDeploymentRequest{
		StackId: a.StackID, Command: operator.DeploymentCommand{Name: "setup"},
	})
	a.Settle()
	id := a.Next().CommandID
	for held, want := range map[string]bool{earlier: true, other.CookbooksSha256: false, definition.CookbooksSha256: false, "": false, "../x": false} {
		request := protocol.StartRequest{CommandID: id, Held: protocol.Held{Cookbooks: held}}
		run := plane.Decoded[protocol.Run](a.World, a.Post(protocol.PathStart, request))
		if (run.CookbookChanges != nil) != want || run.Cookbooks.SHA256 != definition.CookbooksSha256 {
			t.Errorf("a host that holds %q got %+v and %+v", held, run.Cookbooks, run.CookbookChanges)
		}
	}
}

type archiveCounter struct {
	ports.Blobs
	opened atomic.Int64
}

func (c *archiveCounter) Open(ctx context.Context, key string) (io.ReadCloser, error) {
	if strings.HasPrefix(key, "cookbooks/") {
		c.opened.Add(1)
	}
	return c.Blobs.Open(ctx, key)
}

func TestHostsThatAskAtOnceShareOneReadingOfTheArchives(t *testing.T) {
	w := plane.NewWorld(t)
	to := w.Upload("name 'shop' # edited")
	for from, reads := range map[string]int64{w.Upload("name 'shop'"): 3, strings.Repeat("0", 64): 1} {
		db, counter := w.DB, &archiveCounter{Blobs: w.DB.Blobs}
		db.Blobs = counter
		var hosts sync.WaitGroup
		for range 200 {
			hosts.Go(func() {
				if changes, err := db.CookbookChanges(t.Context(), from, to); err != nil || (changes != nil) != (reads == 3) {
					t.Errorf("from %s: %+v, %v", from, changes, err)
				}
			})
		}
		if hosts.Wait(); counter.opened.Load() != reads {
			t.Errorf("from %s, archives were opened %d times, want %d", from, counter.opened.Load(), reads)
		}
	}
}
