package outfile

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// errTorn marks the one failure that does not leave the old file whole.
var errTorn = errors.New("it is partly overwritten")

// A draft is a temporary file that takes the place of another once it is complete.
type draft struct {
	path     string
	old      *os.File // open for writing; nil if path does not exist
	temp     *os.File
	keepTemp bool // it was renamed, or holds the only whole copy
}

func newDraft(path string) (*draft, error) {
	// A rename asks only the directory for permission, so ask the file too.
	old, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	d := &draft{path: path, old: old}
	mode := fs.FileMode(0o600)
	if old == nil {
		mode = 0o666 // less the umask, as for any new file
	}
	name := ".magpie-" + rand.Text()
	d.temp, err = os.OpenFile(filepath.Join(filepath.Dir(path), name), os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	if err != nil && old != nil {
		d.temp, err = os.CreateTemp("", name)
	}
	if err != nil {
		_ = old.Close()
		return nil, err
	}
	return d, nil
}

func (d *draft) close() {
	_ = d.old.Close()
	_ = d.temp.Close()
	if !d.keepTemp {
		_ = os.Remove(d.temp.Name())
	}
}

// commit renames the draft over the file, or copies it in where a rename would fail or change more than the contents.
func (d *draft) commit(ctx context.Context) error {
	if d.old == nil {
		return d.rename()
	}
	// The old contents may be the only copy of the input, so the new ones reach the disk first.
	if err := Await(ctx, d.temp.Sync); err != nil {
		return err
	}
	info, err := d.old.Stat()
	if err != nil {
		return err
	}
	if impersonate(d.temp, d.path, info) && d.rename() == nil {
		return nil
	}
	return d.copyIn(info.Size())
}

func (d *draft) rename() error {
	_ = d.old.Close() // Windows renames no open file
	if err := d.temp.Close(); err != nil {
		return err
	}
	err := os.Rename(d.temp.Name(), d.path)
	d.keepTemp = err == nil
	return err
}

// copyIn overwrites the file in place. It ignores interrupts, since half a copy is neither file.
func (d *draft) copyIn(oldSize int64) error {
	src, err := os.Open(d.temp.Name())
	if err != nil {
		return err
	}
	defer src.Close()
	dst, err := os.OpenFile(d.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer dst.Close()
	size, err := src.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	copyRange := func(lo, hi int64) error {
		_, err := io.CopyBuffer(io.NewOffsetWriter(dst, lo), io.NewSectionReader(src, lo, hi-lo), make([]byte, 1<<20))
		return err
	}

	// The part that needs new space goes first, while a full disk can still be undone.
	shared := min(oldSize, size)
	if err := copyRange(shared, size); err != nil {
		return errors.Join(err, dst.Truncate(oldSize))
	}
	if err = copyRange(0, shared); err == nil {
		err = errors.Join(dst.Truncate(size), dst.Sync())
	}
	if err != nil {
		d.keepTemp = true
		return fmt.Errorf("%w (%w); the whole output is in %s", errTorn, err, d.temp.Name())
	}
	return nil
}
