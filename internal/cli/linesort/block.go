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
	count int // of lines, counting each one of a CSV record
}

// parseBlocks returns, in order, what parse appends for the text of each block: at most one element for each line.
func parseBlocks[T any](s *sorter, parse func(text string, dst []T) []T) []T {
	all := allocate[T](s.progress.Lines)
	parts := make([][]T, len(s.blocks))
	s.each(len(parts), func(i int) { parts[i] = parse(s.blocks[i].text, all[s.blocks[i].row:][:0]) })
	n := 0
	for i, part := range parts {
		if n < s.blocks[i].row {
			copy(all[n:], part)
		}
		n += len(part)
	}
	return all[:n]
}

// A source is a file that is being read.
type source struct {
	name   string
	lines  int // read so far
	header []string
}

// add takes the next whole lines of src.
func (s *sorter) add(src *source, text string) error {
	// Such a file would pass for one line, and come out looking sorted when it is not.
	if src.lines == 0 && s.framing.endsInCR(text) {
		return fmt.Errorf(`%s: its lines end in CR alone (convert them with tr '\r' '\n')`, src.name)
	}
	s.progress.Bytes += int64(len(text))
	text, err := s.takeHeader(src, text)
	if err != nil {
		return err
	}

	start := len(s.blocks)
	for text != "" {
		size := s.framing.nextEnd(text, min(blockSize, len(text)), false) + 1
		if size == 0 {
			size = len(text)
		}
		s.blocks = append(s.blocks, block{text: text[:size], file: src.name})
		text = text[size:]
	}
	added := s.blocks[start:]
	s.each(len(added), func(i int) {
		b := &added[i]
		b.count = 1 + strings.Count(b.text[:len(b.text)-1], string(s.framing.end))
	})
	for i := range added {
		b := &added[i]
		b.line, b.row = src.lines+1, s.progress.Lines
		src.lines += b.count
		s.progress.Lines += b.count
	}
	s.report()
	s.lookForFields(added)
	if s.checking {
		return s.checkBlocks()
	}
	return s.afford(src.name, 0)
}

// takeHeader moves to the header of src the lines of text that it still lacks, and returns the rest.
func (s *sorter) takeHeader(src *source, text string) (string, error) {
	for text != "" && len(src.header) < s.Header {
		var line string
		line, text = s.framing.cut(text)
		src.header = append(src.header, strings.Clone(line))
		src.lines += 1 + strings.Count(line, string(s.framing.end))
		s.headerLines++
		if err := s.afford(src.name, 0); err != nil {
			return "", err
		}
		if len(src.header) == s.Header || s.framing.flips(line) { // an open quote has swallowed the file
			if err := s.Order.SeeHeader(src.header); err != nil {
				return "", fmt.Errorf("%s: %w", src.name, err)
			}
		}
	}
	return text, nil
}

// lookForFields reads CSV records until one has the fields that the keys start in. If none has, the separator
// is another: every key would be empty, and the input would pass for sorted.
func (s *sorter) lookForFields(blocks []block) {
	for _, b := range blocks {
		for text := b.text; s.Order.CSV && !s.sawFields && text != ""; {
			var line string
			if line, text = s.framing.cut(text); line != "" {
				s.sawFields = s.Order.HasFields(line)
				s.sawRecord = true
			}
		}
	}
}

// lastFile names the file at which the input passed the limit, if it does so only once it is all read.
func (s *sorter) lastFile() string {
	if len(s.blocks) == 0 {
		return ""
	}
	return s.blocks[len(s.blocks)-1].file
}

// What a line costs in memory besides its text, with the sorts' scratch space.
const (
	textLineCost    = 64
	integerLineCost = 16 // assumed under -n until a line turns out not to be a plain integer
	numberLineCost  = 72
	keyedLineCost   = 64 // and the keys themselves
)

// need returns the memory that sorting the input so far takes.
func (s *sorter) need() int64 {
	need := textLineCost * int64(s.headerLines)
	if !s.checking {
		need += s.progress.Bytes + s.lineCost*int64(s.progress.Lines)
	}
	return need
}

// afford returns an error if the input so far and more bytes of text would not fit the memory limit.
func (s *sorter) afford(file string, more int64) error {
	if s.need()+more <= s.MaxMemory {
		return nil
	}
	return fmt.Errorf("%s: sorting needs more memory than the limit of %s (raise it with --max-memory)",
		file, humanize.IBytes(uint64(s.MaxMemory)))
}
