package linesort

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unsafe"
)

const (
	stdinName = "standard input"

	// pieceSize is what one task reads of a file, and one huge page.
	pieceSize = 2 << 20

	// A stream fills buffers that double in size from the first of these to the second.
	firstBuffer = 4 << 10
	fullBuffer  = 4 * pieceSize

	// checkBuffer stands for fullBuffer under -c, whose text can stay in the cache until it is dropped.
	checkBuffer = 1 << 20
)

func (s *sorter) readAll(ctx context.Context) error {
	files, err := s.statFiles()
	if err != nil {
		return err
	}
	// Opening a small file takes longer than reading it, so they are opened in parallel.
	// Whatever fails here is tried again, and reported, in its turn.
	loaded := make([][]byte, len(files))
	s.each(len(files), func(i int) {
		if info := files[i]; info != nil && info.Mode().IsRegular() && info.Size() < pieceSize && ctx.Err() == nil {
			if data, err := os.ReadFile(s.Files[i]); err == nil {
				loaded[i] = data
			}
		}
	})

	seen := map[string]bool{}
	for i, name := range s.Files {
		src := &source{name: name}
		if loaded[i] != nil {
			err = s.readLoaded(ctx, src, loaded[i])
			loaded[i] = nil
		} else {
			err = s.readFile(ctx, src)
		}
		if err != nil {
			return describe(src, err)
		}
		if header := strings.Join(src.header, "\n"); len(src.header) > 0 && !seen[header] {
			seen[header] = true
			s.header = append(s.header, src.header...)
		}
	}
	if s.sawRecord && !s.sawFields {
		return s.Order.MissingField()
	}
	return nil
}

// statFiles finds a missing file, or too much input, before any time goes into reading.
// It returns nil for standard input.
func (s *sorter) statFiles() ([]fs.FileInfo, error) {
	files, errs := make([]fs.FileInfo, len(s.Files)), make([]error, len(s.Files))
	s.each(len(files), func(i int) {
		if s.Files[i] != "-" {
			files[i], errs[i] = os.Stat(s.Files[i])
		}
	})
	var total int64
	for i, info := range files {
		if info != nil && !s.checking {
			total += info.Size()
		}
		if err := cmp.Or(errs[i], s.afford(s.Files[i], total)); err != nil {
			return nil, describe(&source{name: s.Files[i]}, err)
		}
	}
	return files, nil
}

func describe(src *source, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot read %s: %w", src.name, pathErr.Err)
	}
	if errors.Is(err, errEncoding) {
		return fmt.Errorf("%s:%d: %w", src.name, src.lines+1, err)
	}
	return err
}

func (s *sorter) readLoaded(ctx context.Context, src *source, data []byte) error {
	text, verbatim, err := s.decode(bytes.NewReader(data))
	if err != nil {
		return err
	}
	if verbatim {
		return s.add(src, freeze(data))
	}
	return s.readStream(ctx, src, text, len(data))
}

func (s *sorter) readFile(ctx context.Context, src *source) error {
	r := s.Stdin
	if src.name == "-" {
		src.name = stdinName
	} else {
		file, err := os.Open(src.name)
		if err != nil {
			return err
		}
		defer file.Close()
		r = file
	}

	section := remainder(r)
	text, verbatim, err := s.decode(r)
	if err != nil {
		return err
	}
	if section == nil || !verbatim || s.checking {
		widenPipe(r)
		return s.readStream(ctx, src, text, firstBuffer)
	}
	if err := s.readSection(ctx, src, section); err != nil {
		return err
	}
	// Standard input shares its position with whoever reads it next.
	_, err = r.(io.Seeker).Seek(0, io.SeekEnd)
	return err
}

// remainder returns the unread part of r if r is a regular file with enough left to share out, and otherwise nil.
func remainder(r io.Reader) *io.SectionReader {
	file, ok := r.(*os.File)
	if !ok {
		return nil
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	start, err := file.Seek(0, io.SeekCurrent)
	if err != nil || info.Size()-start < pieceSize {
		return nil
	}
	return io.NewSectionReader(file, start, info.Size()-start)
}

// readSection reads the pieces of a file in parallel.
func (s *sorter) readSection(ctx context.Context, src *source, section *io.SectionReader) error {
	if err := s.afford(src.name, section.Size()); err != nil {
		return err
	}
	buf := allocate[byte](int(section.Size()))
	errs := make([]error, (len(buf)+pieceSize-1)/pieceSize)
	s.each(len(errs), func(i int) {
		if errs[i] = ctx.Err(); errs[i] == nil {
			rest := buf[i*pieceSize:]
			_, errs[i] = section.ReadAt(rest[:min(pieceSize, len(rest))], int64(i)*pieceSize)
		}
	})
	switch err := cmp.Or(errs...); {
	case errors.Is(err, io.EOF):
		return fmt.Errorf("%s: the file shrank while it was read", src.name)
	case err != nil:
		return err
	}
	return s.add(src, freeze(buf))
}

// readStream reads r into one buffer after another, the first of the given size.
// Only a line that lies across buffers is copied, once its end has come.
func (s *sorter) readStream(ctx context.Context, src *source, r io.Reader, size int) error {
	var unfinished []string // the pieces of that line
	var carried int64       // their length
	var inQuotes bool
	var buf []byte
	largest := fullBuffer
	if s.checking {
		largest = checkBuffer
	}
	for ; ctx.Err() == nil; size = min(2*size, largest) {
		if err := s.afford(src.name, 2*carried); err != nil {
			return err
		}
		// A check keeps only copies of the text, so it can fill the same buffer again.
		if n := int(min(int64(size), s.MaxMemory-s.need()-2*carried+1)); !s.checking || n != len(buf) {
			buf = allocate[byte](n)
		}
		var filled int
		var readErr error
		for filled < len(buf) && readErr == nil {
			var n int
			n, readErr = r.Read(buf[filled:])
			filled += n
		}
		text, ended := freeze(buf[:filled]), errors.Is(readErr, io.EOF)
		first := s.framing.nextEnd(text, 0, inQuotes) + 1
		var whole int
		whole, inQuotes = s.framing.whole(text, inQuotes)
		if ended {
			first, whole = cmp.Or(first, filled), filled
		}
		if whole > 0 || ended {
			if err := s.afford(src.name, 2*carried+int64(first)); err != nil {
				return err
			}
			if err := s.add(src, s.join(append(unfinished, text[:first]))); err != nil {
				return err
			}
			if err := s.add(src, text[first:whole]); err != nil || ended {
				return err
			}
			unfinished, carried = nil, 0
		}
		if readErr != nil {
			return readErr
		}
		if text = text[whole:]; s.checking {
			text = strings.Clone(text)
		}
		unfinished, carried = append(unfinished, text), carried+int64(len(text))
	}
	return ctx.Err()
}

// join is strings.Join in parallel, for a line that may be most of the input.
func (s *sorter) join(pieces []string) string {
	if len(pieces) <= 2 {
		return strings.Join(pieces, "")
	}
	starts := make([]int, len(pieces)+1)
	for i, piece := range pieces {
		starts[i+1] = starts[i] + len(piece)
	}
	line := allocate[byte](starts[len(pieces)])
	s.each(len(pieces), func(i int) {
		copy(line[starts[i]:], pieces[i])
		if len(pieces[i]) == fullBuffer { // no other line shares its buffer
			discard(unsafe.Slice(unsafe.StringData(pieces[i]), fullBuffer))
		}
	})
	return freeze(line)
}

// freeze returns b as a string without a copy. Nothing may write to b while the string is in use.
func freeze(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
