package linesort

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
)

// blockSize is the text that one task splits: small enough to share out, large enough to hide the fork.
const blockSize = 128 << 10

// A block is a run of whole lines from one file.
type block struct {
	text  string
	file  string
	line  int // the number of its first line in the file
	row   int // the index of its first line among all that are sorted
	count int // of lines
}

// cutLine returns the first line of text without its LF or CRLF, and the text after it.
func cutLine(text string) (line, rest string) {
	line = text
	if end := strings.IndexByte(text, '\n'); end >= 0 {
		line, rest = text[:end], text[end+1:]
	}
	if n := len(line); n > 0 && line[n-1] == '\r' {
		line = line[:n-1]
	}
	return line, rest
}

// A source is a file that is being read.
type source struct {
	name   string
	lines  int // read so far
	header []string
}

// add takes the next whole lines of src.
func (j *job) add(src *source, text string) error {
	// Such a file would pass for one line, and come out looking sorted when it is not.
	if src.lines == 0 && !strings.Contains(text, "\n") && strings.Contains(strings.TrimSuffix(text, "\r"), "\r") {
		return fmt.Errorf(`%s: its lines end in CR alone (convert them with tr '\r' '\n')`, src.name)
	}
	j.progress.Bytes += int64(len(text))
	for text != "" && src.lines < j.Header {
		var line string
		line, text = cutLine(text)
		src.header = append(src.header, line)
		src.lines++
		j.headerLines++
		if err := j.afford(src.name, 0); err != nil {
			return err
		}
	}

	start := len(j.blocks)
	for text != "" {
		_, rest, _ := strings.Cut(text[min(blockSize, len(text)):], "\n")
		j.blocks = append(j.blocks, block{text: text[:len(text)-len(rest)], file: src.name})
		text = rest
	}
	added := j.blocks[start:]
	j.each(len(added), func(i int) {
		b := &added[i]
		b.count = 1 + strings.Count(b.text[:len(b.text)-1], "\n")
	})
	for i := range added {
		b := &added[i]
		b.line, b.row = src.lines+1, j.progress.Lines
		src.lines += b.count
		j.progress.Lines += b.count
	}
	j.report()
	return j.afford(src.name, 0)
}

// What a line costs in memory besides its text, with the sorts' scratch space.
const (
	textLineCost    = 64
	integerLineCost = 16 // assumed under -n until a line turns out not to be a plain integer
	numberLineCost  = 72
)

// need returns the memory that sorting the input so far takes.
func (j *job) need() int64 {
	return j.progress.Bytes + j.lineCost*int64(j.progress.Lines) + textLineCost*int64(j.headerLines)
}

// afford returns an error if the input so far and more bytes of text would not fit the memory limit.
func (j *job) afford(file string, more int64) error {
	if j.need()+more <= j.MaxMemory {
		return nil
	}
	return fmt.Errorf("%s: sorting needs more memory than the limit of %s (raise it with --max-memory)",
		file, humanize.IBytes(uint64(j.MaxMemory)))
}
