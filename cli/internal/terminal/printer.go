// Package terminal writes lines, tables and JSON. Whatever passes through it is
// made harmless, since much of it comes from hosts.
package terminal

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"muster/shared/escapes"
)

// Colour is an SGR parameter.
type Colour string

// The colours in use.
const (
	Plain  Colour = ""
	Bold   Colour = "1"
	Red    Colour = "31"
	Green  Colour = "32"
	Yellow Colour = "33"
)

// Styled is a value for Line or Table that has a colour on a terminal.
type Styled struct {
	Colour Colour
	Text   string
}

// Status colours the status of an instance or of a command by what it means.
func Status(status string) Styled {
	switch status {
	case "online", "successful":
		return Styled{Green, status}
	case "setup_failed", "connection_lost", "failed", "timed_out", "interrupted":
		return Styled{Red, status}
	case "registered", "deleted":
		return Styled{Plain, status}
	}
	return Styled{Yellow, status}
}

// Printer writes to one stream.
type Printer struct {
	w      io.Writer
	colour bool
	err    error
}

// New returns a printer that uses colour only on a terminal, and honours NO_COLOR.
func New(w io.Writer) *Printer {
	return &Printer{w: w, colour: IsTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// IsTerminal reports whether a reader or writer is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// OnTerminal reports whether a person is likely to be reading.
func (p *Printer) OnTerminal() bool { return IsTerminal(p.w) }

// Err is the first failure to write, such as a full disk.
func (p *Printer) Err() error { return p.err }

func (p *Printer) write(text string) {
	if p.err == nil {
		_, p.err = io.WriteString(p.w, text)
	}
}

func (p *Printer) paint(value any) string {
	styled, ok := value.(Styled)
	if !ok {
		styled.Text = fmt.Sprint(value)
	}
	if text := oneLine(styled.Text); !p.colour || styled.Colour == Plain {
		return text
	}
	return "\x1b[" + string(styled.Colour) + "m" + oneLine(styled.Text) + "\x1b[0m"
}

// Line prints exactly one line. Every value takes the verb %s, but for an int.
func (p *Printer) Line(format string, values ...any) {
	safe := make([]any, len(values))
	for i, value := range values {
		if _, number := value.(int); number {
			safe[i] = value
		} else {
			safe[i] = p.paint(value)
		}
	}
	p.write(fmt.Sprintf(format, safe...) + "\n")
}

// Prompt prints a question and stays on its line.
func (p *Printer) Prompt(question string) { p.write(oneLine(question) + " ") }

// Block prints text of any number of lines, each after the prefix.
func (p *Printer) Block(prefix, text string) {
	var out strings.Builder
	for line := range strings.Lines(Harmless(text)) {
		out.WriteString(prefix + strings.TrimSuffix(line, "\n") + "\n")
	}
	p.write(out.String())
}

// Table prints rows in columns. An empty cell shows as a dash, so that fields can be counted.
func (p *Printer) Table(header []string, rows [][]any) {
	top := make([]any, len(header))
	for i, title := range header {
		top[i] = Styled{Bold, title}
	}
	var cells [][]string
	widths := make([]int, len(header))
	for _, row := range append([][]any{top}, rows...) {
		line := make([]string, len(row))
		for i, value := range row {
			line[i] = cmp.Or(p.paint(value), "-")
			widths[i] = max(widths[i], width(line[i]))
		}
		cells = append(cells, line)
	}
	for _, line := range cells {
		for i := range len(line) - 1 {
			line[i] += strings.Repeat(" ", widths[i]-width(line[i]))
		}
		p.write(strings.Join(line, "  ") + "\n")
	}
}

func width(cell string) int { return utf8.RuneCountInString(escapes.Drop(cell)) }

// JSON prints one indented document.
func (p *Printer) JSON(value any) error { return p.encode(value, "  ") }

// JSONLine prints one document of a stream.
func (p *Printer) JSONLine(value any) error { return p.encode(value, "") }

// JSONFilled prints one indented document, in which each empty string under the key is replaced
// by what fill writes when called with its index. Those strings are never whole in memory.
func (p *Printer) JSONFilled(value any, key string, fill func(index int, w io.Writer) error) error {
	document, err := marshal(value, "  ")
	if err != nil {
		return err
	}
	// No string can hold this, since its quotes would be escaped.
	opening := ` "` + key + `": "`
	parts := strings.Split(document, opening+`"`)
	p.write(parts[0])
	for i, part := range parts[1:] {
		p.write(opening)
		lines := &Lines{Emit: func(text string) error {
			quoted, err := marshal(text, "")
			if err == nil {
				p.write(quoted[1 : len(quoted)-len("\"\n")])
			}
			return cmp.Or(err, p.err)
		}}
		if err := cmp.Or(fill(i, lines), lines.Flush()); err != nil {
			return err
		}
		p.write(`"` + part)
	}
	return p.err
}

func (p *Printer) encode(value any, indent string) error {
	document, err := marshal(value, indent)
	p.write(document)
	return cmp.Or(err, p.err)
}

func marshal(value any, indent string) (string, error) {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(value)
	// The encoder lets the controls above ASCII through. Spelt out, they mean the same in JSON.
	return spellOut(out.String()), err
}
