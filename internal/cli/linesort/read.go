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
)

func (j *job) readAll(ctx context.Context) error {
	files, err := j.statFiles()
	if err != nil {
		return err
	}
	// Opening a small file takes longer than reading it, so they are opened in parallel.
	// Whatever fails here is tried again, and reported, in its turn.
	loaded := make([][]byte, len(files))
	j.each(len(files), func(i int) {
		if info := files[i]; info != nil && info.Mode().IsRegular() && info.Size() < pieceSize && ctx.Err() == nil {
			if data, err := os.ReadFile(j.Files[i]); err == nil {
				loaded[i] = data
			}
		}
	})

	seen := map[string]bool{}
	for i, name := range j.Files {
		src := &source{name: name}
		if loaded[i] != nil {
			err = j.readLoaded(ctx, src, loaded[i])
			loaded[i] = nil
		} else {
			err = j.readFile(ctx, src)
		}
		if err != nil {
			return describe(src, err)
		}
		if header := strings.Join(src.header, "\n"); len(src.header) > 0 && !seen[header] {
			seen[header] = true
			j.header = append(j.header, src.header...)
		}
	}
	return nil
}

// statFiles finds a missing file, or too much input, before any time goes into reading.
// It returns nil in the place of standard input.
func (j *job) statFiles() ([]fs.FileInfo, error) {
	files, errs := make([]fs.FileInfo, len(j.Files)), make([]error, len(j.Files))
	j.each(len(files), func(i int) {
		if j.Files[i] != "-" {
			files[i], errs[i] = os.Stat(j.Files[i])
		}
	})
	var total int64
	for i, info := range files {
		if info != nil {
			total += info.Size()
		}
		if err := cmp.Or(errs[i], j.afford(j.Files[i], total)); err != nil {
			return nil, describe(&source{name: j.Files[i]}, err)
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

func (j *job) readLoaded(ctx context.Context, src *source, data []byte) error {
	text, verbatim, err := decode(bytes.NewReader(data))
	if err != nil {
		return err
	}
	if verbatim {
		return j.add(src, freeze(data))
	}
	return j.readStream(ctx, src, text, len(data))
}

func (j *job) readFile(ctx context.Context, src *source) error {
	r := j.Stdin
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
	text, verbatim, err := decode(r)
	if err != nil {
		return err
	}
	if section == nil || !verbatim {
		widenPipe(r)
		return j.readStream(ctx, src, text, firstBuffer)
	}
	if err := j.readSection(ctx, src, section); err != nil {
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
func (j *job) readSection(ctx context.Context, src *source, section *io.SectionReader) error {
	if err := j.afford(src.name, section.Size()); err != nil {
		return err
	}
	buf := allocate[byte](int(section.Size()))
	errs := make([]error, (len(buf)+pieceSize-1)/pieceSize)
	j.each(len(errs), func(i int) {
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
	return j.add(src, freeze(buf))
}

// readStream reads r into one buffer after another, the first of the given size.
// Only the unfinished line at the end of a buffer is ever copied.
func (j *job) readStream(ctx context.Context, src *source, r io.Reader, size int) error {
	var unfinished []byte
	for ; ctx.Err() == nil; size = min(2*size, fullBuffer) {
		// A long line doubles its buffer, as far as the limit allows for the old one and the new.
		carried := int64(len(unfinished))
		if err := j.afford(src.name, 2*carried); err != nil {
			return err
		}
		room := j.MaxMemory - j.progress.Bytes - carried + 1
		buf := allocate[byte](int(min(int64(size)+2*carried, room)))
		filled := copy(buf, unfinished)
		var readErr error
		for filled < len(buf) && readErr == nil {
			var n int
			n, readErr = r.Read(buf[filled:])
			filled += n
		}
		if errors.Is(readErr, io.EOF) {
			return j.add(src, freeze(buf[:filled]))
		}
		whole := bytes.LastIndexByte(buf[:filled], '\n') + 1
		if err := cmp.Or(j.add(src, freeze(buf[:whole])), readErr); err != nil {
			return err
		}
		unfinished = buf[whole:]
	}
	return ctx.Err()
}

// freeze returns b as a string without a copy. Nothing may write to b afterwards.
func freeze(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
