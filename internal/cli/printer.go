package cli

import (
	"fmt"
	"io"
	"os"
	"reflect"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// printer writes text for people. Part of that text comes from anyone who can
// write to the cluster, so none of it may reach a terminal as a control sequence.
type printer struct {
	// raw is for documents (JSON, YAML, SVG), which do their own escaping.
	raw io.Writer
	// terminal means that the output can be redrawn.
	terminal bool
	colour   bool
}

func newPrinter(file *os.File) *printer {
	p := &printer{raw: file}
	if term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		p.terminal = true
		p.colour = os.Getenv("NO_COLOR") == ""
	}
	return p
}

// safe is text that Printf passes unchanged.
type safe string

// Printf is fmt.Printf with every string, Stringer and error made one line of plain text.
func (p *printer) Printf(format string, args ...any) {
	plain := make([]any, len(args))
	for i, arg := range args {
		plain[i] = arg
		switch arg.(type) {
		case safe:
		case error, fmt.Stringer:
			plain[i] = oneLine(fmt.Sprint(arg))
		default:
			if value := reflect.ValueOf(arg); value.Kind() == reflect.String {
				plain[i] = oneLine(value.String())
			}
		}
	}
	fmt.Fprintf(p.raw, format, plain...)
}

// Warnf prints one line that starts with "warning:".
func (p *printer) Warnf(format string, args ...any) {
	p.Printf("%s "+format+"\n", append([]any{p.paint(yellow, "warning:")}, args...)...)
}

// oneLine turns line breaks and tabs into spaces and drops other control
// characters, those that reorder text included.
func oneLine(text string) safe {
	return safe(strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, text))
}

// paragraphs is like oneLine, but keeps line breaks.
func paragraphs(text string) safe {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = string(oneLine(line))
	}
	return safe(strings.Join(lines, "\n"))
}

type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// paint styles text where the output takes colour.
func (p *printer) paint(s style, text string) safe {
	if !p.colour || s == plain {
		return oneLine(text)
	}
	return "\x1b[" + safe(s) + "m" + oneLine(text) + "\x1b[0m"
}

var styleSequence = regexp.MustCompile("\x1b\\[[0-9]*m")

func (s safe) width() int {
	return utf8.RuneCountInString(styleSequence.ReplaceAllString(string(s), ""))
}

// cells makes a table row of plain text.
func cells(texts ...string) []safe {
	row := make([]safe, len(texts))
	for i, text := range texts {
		row[i] = oneLine(text)
	}
	return row
}

// table prints rows in aligned columns. text/tabwriter would count colours as width.
func (p *printer) table(rows [][]safe) { p.continueTable(nil, rows) }

// continueTable prints columns of at least these widths, and returns those that it used.
func (p *printer) continueTable(widths []int, rows [][]safe) []int {
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], cell.width())
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(string(cell) + strings.Repeat(" ", widths[i]-cell.width()+2))
		}
		fmt.Fprintln(p.raw, strings.TrimRight(line.String(), " "))
	}
	return widths
}

// redraw replaces the terminal's contents in one write, so that it does not flicker.
func (p *printer) redraw(draw func(*printer)) {
	var frame strings.Builder
	draw(&printer{raw: &frame, colour: p.colour})
	const home, clearLine, clearBelow = "\x1b[H", "\x1b[K", "\x1b[J"
	fmt.Fprint(p.raw, home+strings.ReplaceAll(frame.String(), "\n", clearLine+"\n")+clearBelow)
}
