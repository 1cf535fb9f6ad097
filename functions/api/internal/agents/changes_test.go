package agents_test

import (
	"bytes"
	"strings"
	"testing"

	"muster/shared/protocol"
	"muster/shared/records"
	"muster/test/plane"
)

func TestAHostGetsChangesOnlyFromARosterOfItsOwnStack(t *testing.T) {
	s := plane.NewShop(t, 2)
	host := s.Hosts[0]
	s.Minutes(1)
	watch, err := s.DB.Watch(t.Context(), s.StackID)
	s.Must(err)
	held := watch.RosterSHA256
	foreign := records.EncodeRoster([]protocol.Peer{{Hostname: "elsewhere"}})
	s.Must(s.DB.PutBlob(t.Context(), records.RosterKey("another", records.Digest(foreign)), foreign))
	s.AddHost()
	s.Minutes(1)
	s.Send(s.On(s.Command("converge"), 1))
	s.Settle()
	id := host.Next().CommandID
	start := func(held string) *protocol.Download {
		return plane.Decoded[protocol.Run](s.World, host.Post(protocol.PathStart, protocol.StartRequest{CommandID: id, Held: protocol.Held{Roster: held}})).Roster
	}
	text := func(sha string) []byte {
		text, err := s.DB.Text(t.Context(), records.RosterKey(s.StackID, sha), sha)
		s.Must(err)
		return text
	}
	for range 2 { // the second time, they are remembered
		roster := start(held)
		if roster.Changes == nil {
			t.Fatalf("the run has %+v", roster)
		}
		if got, err := roster.Changes.Apply(text(held)); err != nil || !bytes.Equal(got, text(roster.SHA256)) {
			t.Errorf("the changes give %s, %v", got, err)
		}
	}
	for _, other := range []string{"", start("").SHA256, records.Digest(foreign), strings.Repeat("0", 64), "../another/" + records.Digest(foreign)} {
		if roster := start(other); roster.Changes != nil || roster.URL == "" {
			t.Errorf("a host that holds %q gets %+v", other, roster)
		}
	}
}
