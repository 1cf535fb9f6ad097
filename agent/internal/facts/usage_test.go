package facts

import (
	"testing"
	"testing/fstest"

	"muster/shared/protocol"
)

func TestUsageIsSinceTheLastReading(t *testing.T) {
	proc := fstest.MapFS{
		"meminfo": {Data: []byte("MemTotal: 1000 kB\nMemFree: 1 kB\nMemAvailable: 250 kB\n")},
		"loadavg": {Data: []byte("1.50 9.00 9.00 2/80 123\n")},
	}
	meter := Meter{Proc: proc}
	read := func(stat string) *protocol.Usage {
		proc["stat"] = &fstest.MapFile{Data: []byte(stat + "\ncpu0 1 1 1 1 1 1 1 1\n")}
		return meter.Read()
	}
	if first := read("cpu  9000 0 0 1000 0 0 0 0 7 0"); first != nil {
		t.Errorf("the first reading is %v", first)
	}
	want := protocol.Usage{CPU: 20, Memory: 75, Load: 1.5}
	for _, stat := range []string{"cpu  9100 0 100 1700 100 0 0 0 50 0", "cpu  9105 0 100 1700 100 0 0 0 50 0"} {
		if got := read(stat); got == nil || *got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
