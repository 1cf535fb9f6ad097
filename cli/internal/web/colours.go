package web

import (
	"regexp"
	"strconv"
	"strings"

	"muster/cli/internal/terminal"
)

// piece is text in one style. Its Class comes from this file alone.
type piece struct{ Class, Text string }

var colourCode = regexp.MustCompile(`\x1b\[([0-9;]{0,64})m`)

var colourNames = [8]string{"grey", "red", "green", "yellow", "blue", "magenta", "cyan", ""}

// pen is the style that colour codes have chosen so far.
type pen struct {
	colour string
	bold   bool
}

// take follows bold and the 16 foreground colours, and ignores the rest.
func (p *pen) take(parameters string) {
	codes := strings.Split(parameters, ";")
	for n := 0; n < len(codes); n++ {
		switch code, _ := strconv.Atoi(codes[n]); { // an empty one means 0
		case code == 0:
			*p = pen{}
		case code == 1, code == 22:
			p.bold = code == 1
		case code >= 30 && code <= 37, code >= 90 && code <= 97:
			p.colour = colourNames[code%10]
		case code == 39:
			p.colour = ""
		case code == 38, code == 48, code == 58: // 5;N or 2;R;G;B follows
			if code == 38 {
				p.colour = ""
			}
			if n += 2; n < len(codes) && codes[n-1] == "2" {
				n += 2
			}
		}
	}
}

func (p pen) class() string {
	if p.bold {
		return strings.TrimSpace(p.colour + " bold")
	}
	return p.colour
}

// errorMark begins the line on which the engine says why a run failed.
const errorMark = "ERROR: "

// mostPieces keeps a log of nothing but colour codes from becoming as many elements.
const mostPieces = 5000

// pieces draws a log's colours, marks the engine's errors, and drops every other escape code.
func pieces(log string) []piece {
	var all []piece
	var run strings.Builder
	var p pen
	var lines folder
	style := ""
	add := func(class, text string) {
		if text == "" {
			return
		}
		if len(all) >= mostPieces && class != "failure" {
			class = ""
		}
		if class != style && run.Len() > 0 {
			all = append(all, piece{style, run.String()})
			run.Reset()
		}
		style = class
		run.WriteString(lines.fold(terminal.Harmless(text)))
	}
	for rest := range strings.Lines(log) {
		if strings.HasPrefix(rest, errorMark) {
			add("failure", rest)
			continue
		}
		for at := colourCode.FindStringSubmatchIndex(rest); at != nil; at = colourCode.FindStringSubmatchIndex(rest) {
			add(p.class(), rest[:at[0]])
			p.take(rest[at[2]:at[3]])
			rest = rest[at[1]:]
		}
		add(p.class(), rest)
	}
	if run.Len() > 0 {
		all = append(all, piece{style, run.String()})
	}
	return all
}

// diffLines colours the start of a unified diff.
func diffLines(diff string) []piece {
	const most = 400
	var lines []piece
	for l := range strings.Lines(text(diff)) {
		if len(lines) == most {
			return append(lines, piece{"grey", "… the rest is in the whole report\n"})
		}
		class := map[byte]string{'+': "added", '-': "removed", '@': "grey"}[l[0]]
		if len(lines) < 2 && (strings.HasPrefix(l, "--- ") || strings.HasPrefix(l, "+++ ")) {
			class = "grey"
		}
		lines = append(lines, piece{class, l})
	}
	return lines
}
