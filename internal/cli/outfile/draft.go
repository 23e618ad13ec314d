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
	"runtime"
	"sync"
	"syscall"
)

// errTorn marks the one failure that does not leave the old file whole.
var errTorn = errors.New("it is partly overwritten")

// drafts is held for reading while a draft exists.
var drafts sync.RWMutex

// Exit ends the process as soon as that leaves no draft and no file half copied.
// The contexts of all calls to [File.Write] should have ended.
func Exit(status int) {
	drafts.Lock()
	os.Exit(status)
}

// A draft is a temporary file that takes the place of another once it is complete.
type draft struct {
	path      string
	old       *os.File // open for writing; nil if path does not exist
	temp      *os.File
	tempPath  string // where the draft is now; empty once it must not be removed
	elsewhere bool   // it is not in the directory of path, so only its own mode keeps readers out
}

// tempName returns a new name in dir that tells a person which file it belongs to, and in what state it is.
func tempName(dir, path, state string) string {
	const longest = 40 // characters of up to 4 bytes, in a name of up to 255
	return filepath.Join(dir, fmt.Sprintf("%.*s.magpie-%s-%.8s", longest, filepath.Base(path), state, rand.Text()))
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
	const create = os.O_RDWR | os.O_CREATE | os.O_EXCL
	drafts.RLock()
	d.temp, err = os.OpenFile(tempName(filepath.Dir(path), path, "partial"), create, mode)
	if err != nil && old != nil {
		d.elsewhere = true
		d.temp, err = os.OpenFile(tempName(os.TempDir(), path, "partial"), create, mode)
	}
	if err != nil {
		d.close()
		return nil, err
	}
	d.tempPath = d.temp.Name()
	return d, nil
}

func (d *draft) close() {
	defer drafts.RUnlock()
	_ = d.old.Close()
	_ = d.temp.Close()
	if d.tempPath != "" {
		_ = os.Remove(d.tempPath)
	}
}

// commit renames the draft over the file, or copies it in where a rename would fail or change more than the contents.
func (d *draft) commit(ctx context.Context) error {
	renames := d.old == nil
	if !renames && !d.elsewhere {
		info, err := d.old.Stat()
		if err != nil {
			return err
		}
		renames = impersonate(d.temp, d.old, info)
	}
	// The old contents may be the only copy of the input, so the new ones reach the disk first.
	if err := Await(ctx, func() error { return flush(d.temp) }); err != nil {
		return err
	}
	if err := d.temp.Close(); err != nil { // Windows renames no open file
		return err
	}
	if renames {
		err := os.Rename(d.tempPath, d.path)
		if err == nil {
			d.tempPath = ""
			return flushDirectory(filepath.Dir(d.path))
		}
		if d.old == nil {
			return err
		}
	}

	// If the process is killed in the copy, or the power fails, this is the only whole file.
	dir := filepath.Dir(d.tempPath)
	complete := tempName(dir, d.path, "complete")
	if err := os.Rename(d.tempPath, complete); err != nil {
		return err
	}
	d.tempPath = complete
	if err := flushDirectory(dir); err != nil {
		return err
	}
	return d.copyIn()
}

// flush puts a file on the disk. It is a variable so that tests can see the order of the steps.
var flush = func(file *os.File) error {
	if err := file.Sync(); !errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, syscall.EINVAL) {
		return err
	}
	return nil // this file system has no such call
}

// flushDirectory puts the names in dir on the disk, where the system and the directory's mode allow it.
func flushDirectory(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	file, err := os.Open(dir)
	if errors.Is(err, fs.ErrPermission) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	return flush(file)
}

// copyIn overwrites the file in place. It ignores interrupts, since half a copy is neither file.
func (d *draft) copyIn() error {
	src, err := os.Open(d.tempPath)
	if err != nil {
		return err
	}
	defer src.Close()
	size, err := src.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	oldSize, err := d.old.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	copyRange := func(lo, hi int64) error {
		_, err := io.CopyBuffer(io.NewOffsetWriter(d.old, lo), io.NewSectionReader(src, lo, hi-lo), make([]byte, 1<<20))
		return err
	}

	// The part that needs new space goes first, while a full disk can still be undone.
	shared := min(oldSize, size)
	if err = copyRange(shared, size); err != nil {
		if d.old.Truncate(oldSize) == nil {
			return err
		}
	} else if err = copyRange(0, shared); err == nil {
		err = errors.Join(d.old.Truncate(size), flush(d.old))
	}
	if err != nil {
		d.tempPath = ""
		return fmt.Errorf("%w (%w); the whole output is in %s", errTorn, err, src.Name())
	}
	return nil
}
