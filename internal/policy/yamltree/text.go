package yamltree

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read parses a file of YAML or JSON documents, however an editor saved it.
func Read(r io.Reader) ([]*Node, error) {
	text, err := ReadText(r)
	if err != nil {
		return nil, err
	}
	return parse(text, MaxFileDepth, MaxFileMarks)
}

// ReadText returns a file's text, in UTF-8.
func ReadText(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxFileBytes+1))
	if err != nil {
		return "", err
	}
	if len(data) > MaxFileBytes {
		return "", &Error{Message: fmt.Sprintf("is larger than the limit of %d MiB; pass only the manifests that matter", MaxFileBytes>>20)}
	}
	// PowerShell's > writes UTF-16, with a byte-order mark.
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	return text, err
}

const noBreakSpace = "holds a no-break space, as text pasted from a web page may; use plain spaces"

const curlyDash = "starts with a typographic dash, as text from a word processor may; use a plain -"

func hasCurlyDash(text string) bool {
	return strings.HasPrefix(text, "– ") || strings.HasPrefix(text, "— ")
}

// clean removes what editors add around text, and refuses the characters that
// YAML cannot hold. The YAML library would refuse them too, but name no line.
func clean(text string) (string, error) {
	text = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(text)
	// Files joined with cat keep a byte-order mark each.
	text = strings.ReplaceAll(strings.TrimLeft(text, "\ufeff"), "\n\ufeff", "\n")
	text = strings.TrimRight(text, "\x00\x1a")
	line, indenting := 1, true
	for i, r := range text {
		switch {
		case r == '\n':
			line++
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd"):
			return "", &Error{line, fmt.Sprintf("byte 0x%X is not UTF-8; save the file as UTF-8", text[i])}
		case r == 0:
			return "", &Error{line, "holds a zero byte, as UTF-32 does, and UTF-16 with no byte-order mark; save the file as UTF-8"}
		case r < ' ' && r != '\t', r >= 0x7f && r <= 0x9f:
			return "", &Error{line, fmt.Sprintf("holds the control character %U; remove it", r)}
		case r == '\u00a0' && indenting:
			return "", &Error{line, noBreakSpace}
		}
		indenting = r == '\n' || indenting && r == ' '
	}
	return text, nil
}
