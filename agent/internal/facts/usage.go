package facts

import (
	"io/fs"
	"math"
	"strconv"
	"strings"

	"muster/shared/protocol"
)

// Meter measures how busy the host is. It is for one goroutine.
type Meter struct {
	// Proc is /proc.
	Proc fs.FS

	busy, total float64
	cpu         *float64
}

// leastTicks keeps heartbeats that follow each other closely from measuring a moment.
const leastTicks = 100

// Read returns nil until two calls lie far enough apart to tell the CPU's share, or if /proc cannot be read.
func (m *Meter) Read() *protocol.Usage {
	ticks, load := m.numbers("stat", "cpu "), m.numbers("loadavg", "")
	memory, available := m.numbers("meminfo", "MemTotal:"), m.numbers("meminfo", "MemAvailable:")
	if len(ticks) < 8 || len(load) == 0 || len(memory) == 0 || len(available) == 0 || memory[0] == 0 {
		return nil
	}
	total := 0.0
	for _, n := range ticks[:8] { // the rest are guests', which count as user time too
		total += n
	}
	busy := total - ticks[3] - ticks[4] // idle, and waiting for I/O
	if m.total == 0 || total-m.total >= leastTicks {
		if m.total > 0 {
			m.cpu = new(percent(busy-m.busy, total-m.total))
		}
		m.busy, m.total = busy, total
	}
	if m.cpu == nil {
		return nil
	}
	return &protocol.Usage{CPU: *m.cpu, Memory: percent(memory[0]-available[0], memory[0]), Load: load[0]}
}

func percent(part, whole float64) float64 { return math.Round(1000*min(max(part/whole, 0), 1)) / 10 }

// numbers returns those that follow a label at the start of a line.
func (m *Meter) numbers(file, label string) (numbers []float64) {
	text, _ := fs.ReadFile(m.Proc, file) // then there are none
	for line := range strings.Lines(string(text)) {
		if rest, ok := strings.CutPrefix(line, label); ok {
			for field := range strings.FieldsSeq(rest) {
				if n, err := strconv.ParseFloat(field, 64); err == nil {
					numbers = append(numbers, n)
				}
			}
			break
		}
	}
	return numbers
}
