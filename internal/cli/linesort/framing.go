package linesort

import "strings"

// A framing says where lines end. In a CSV file a whole record counts as one line.
type framing struct {
	end    byte // LF, or NUL under -z
	quotes bool // an end inside quotes is text, as in CSV
}

// cut returns the first line of text without its LF, CRLF or NUL, and the text after it.
func (f framing) cut(text string) (line, rest string) {
	end := strings.IndexByte(text, f.end)
	if f.quotes && end >= 0 {
		end = f.nextEnd(text, end, false)
	}
	if line = text; end >= 0 {
		line, rest = text[:end], text[end+1:]
	}
	if n := len(line); n > 0 && line[n-1] == '\r' && f.end == '\n' {
		line = line[:n-1]
	}
	return line, rest
}

// nextEnd returns the offset of the first line end at or after from, or -1. The text begins inside quotes if open is set.
func (f framing) nextEnd(text string, from int, open bool) int {
	for counted := 0; ; from++ {
		i := strings.IndexByte(text[from:], f.end)
		if i < 0 {
			return -1
		}
		if from += i; !f.quotes {
			return from
		}
		open = open != f.flips(text[counted:from])
		if counted = from; !open {
			return from
		}
	}
}

// flips reports whether text opens or closes a quoted field. A quote inside such a field is doubled, so counting is enough.
func (f framing) flips(text string) bool { return f.quotes && strings.Count(text, `"`)%2 == 1 }

// endsInCR reports whether text has several lines if they end in CR, and only one otherwise.
func (f framing) endsInCR(text string) bool {
	return f.end == '\n' && f.nextEnd(text, 0, false) < 0 && framing{'\r', f.quotes}.nextEnd(strings.TrimSuffix(text, "\r"), 0, false) >= 0
}

// whole returns the length of the whole lines at the start of text, which begins inside quotes if open is set.
// It also reports whether text stops inside quotes.
func (f framing) whole(text string, open bool) (n int, stillOpen bool) {
	stillOpen = open != f.flips(text)
	if strings.IndexByte(text, f.end) < 0 { // far quicker than a search from the back
		return 0, stillOpen
	}
	for open, n = stillOpen, len(text); ; {
		end := strings.LastIndexByte(text[:n], f.end)
		if open = open != f.flips(text[end+1:n]); end < 0 || !open {
			return end + 1, stillOpen
		}
		n = end
	}
}

// appendLine appends line and its end to dst, unless that would take a larger array.
// An empty line always fits, so that an empty string can stand for no line.
func (f framing) appendLine(dst []byte, line string) (_ []byte, fit bool) {
	if len(line) > cap(dst)-len(dst)-1 && line != "" {
		return dst, false
	}
	return append(append(dst, line...), f.end), true
}
