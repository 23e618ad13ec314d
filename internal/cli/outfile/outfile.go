// Package outfile writes a command's output to a path that the user named, so that a failure or an
// interrupt leaves the old file whole, and success changes nothing about the file but its contents.
package outfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// A File is a place for output that has been checked and not yet touched.
type File struct {
	name   string    // as the user wrote it
	path   string    // with symlinks followed; empty for a stream
	stream io.Writer // a stream that is open already
}

// Stream returns a File that writes to w.
func Stream(w io.Writer) *File { return &File{name: "the output", stream: w} }

// Check returns the File called name, or the reason why writing it would fail,
// so that a command can say so before it does its work.
func Check(name string) (*File, error) {
	f := &File{name: name}
	if err := f.check(); err != nil {
		return nil, f.describe(err)
	}
	return f, nil
}

func (f *File) check() error {
	info, err := os.Stat(f.name)
	if err != nil && (f.name == "" || !errors.Is(err, fs.ErrNotExist)) {
		return err
	}
	exists := err == nil
	if exists && info.IsDir() {
		return syscall.EISDIR
	}
	path, err := followLinks(f.name)
	if err != nil {
		return err
	}
	if exists && (!info.Mode().IsRegular() || namesDescriptor(path)) {
		// Opened anew, standard output would lose its position, or fail if it is a socket.
		if stdout, err := os.Stdout.Stat(); err == nil && os.SameFile(info, stdout) {
			f.stream = os.Stdout
		}
		return nil
	}
	f.path = path
	d, err := newDraft(path)
	if err == nil {
		d.close()
	}
	return err
}

// followLinks is filepath.EvalSymlinks for a file that need not exist yet.
func followLinks(path string) (string, error) {
	const maxLinks = 255
	for range maxLinks {
		dir, base := filepath.Split(path)
		dir, err := filepath.EvalSymlinks(dir + ".")
		if err != nil {
			return "", err
		}
		path = filepath.Join(dir, base)
		target, err := os.Readlink(path)
		if err != nil || namesDescriptor(path) {
			return path, nil
		}
		if path = target; !filepath.IsAbs(target) {
			// Not Join, which would cancel a ".." against a name that may be a link.
			path = dir + string(filepath.Separator) + target
		}
	}
	return "", syscall.ELOOP
}

// namesDescriptor reports whether path stands for a file that is open already, as /dev/stdout does.
func namesDescriptor(path string) bool {
	return strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/")
}

// IsStream reports whether a reader may see the output as it is written: f is a pipe, a terminal or the like.
func (f *File) IsStream() bool { return f.path == "" }

// Write makes what fill writes the contents of f. A reader that closes its pipe is no error.
// Once ctx ends Write returns promptly, perhaps while fill is still blocked.
func (f *File) Write(ctx context.Context, fill func(io.Writer) error) error {
	if f.IsStream() {
		err := Await(ctx, func() error { return f.writeStream(fill) })
		if errors.Is(err, syscall.EPIPE) {
			return nil
		}
		return f.describe(err)
	}
	d, err := newDraft(f.path)
	if err != nil {
		return f.describe(err)
	}
	defer d.close()
	if err := Await(ctx, func() error { return fill(d.temp) }); err != nil {
		return f.describe(err)
	}
	return f.describe(d.commit(ctx))
}

func (f *File) writeStream(fill func(io.Writer) error) error {
	if f.stream != nil {
		return fill(f.stream)
	}
	// Opened only now, because a FIFO makes its writer wait for a reader.
	stream, err := os.OpenFile(f.name, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return errors.Join(fill(stream), stream.Close())
}

// describe words err in terms of the name that the user knows, not that of a temporary file.
func (f *File) describe(err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && !errors.Is(err, errTorn) {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot write %s: %w", f.name, err)
}

// Await returns the error of work, or that of ctx as soon as ctx ends. It is for work that cannot be
// interrupted, such as a read from a terminal, in a process that exits when it is.
func Await(ctx context.Context, work func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
