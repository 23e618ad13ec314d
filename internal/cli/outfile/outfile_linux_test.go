package outfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"golang.org/x/sys/unix"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	oldText = "old contents\n"
	nobody  = 65534
)

// withOldFile moves the test to a directory of its own that holds the file "f".
func withOldFile(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("f", []byte(oldText), 0o644))
}

func writeWith(ctx context.Context, name string, fill func(io.Writer) error) error {
	f, err := Check(name)
	if err != nil {
		return err
	}
	return f.Write(ctx, fill)
}

func write(name, text string) error {
	return writeWith(context.Background(), name, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

// requireFile also checks that no draft was left behind.
func requireFile(t *testing.T, name, want string) fs.FileInfo {
	t.Helper()
	got, err := os.ReadFile(name)
	require.NoError(t, err)
	require.Equal(t, want, string(got))
	drafts, err := fs.Glob(os.DirFS("."), "*.magpie-*")
	require.NoError(t, err)
	require.Empty(t, drafts)
	info, err := os.Stat(name)
	require.NoError(t, err)
	return info
}

// dropRoot makes permissions count until the test ends.
func dropRoot(t *testing.T) {
	if os.Geteuid() != 0 {
		return
	}
	if err := syscall.Seteuid(nobody); err != nil {
		t.Skip("cannot act as another user:", err)
	}
	t.Cleanup(func() { require.NoError(t, syscall.Seteuid(0)) })
}

func TestModeAndOwnerAreKept(t *testing.T) {
	withOldFile(t)
	if os.Geteuid() == 0 {
		_ = os.Chown("f", nobody, nobody) // some containers know no other user
	}
	require.NoError(t, os.Chmod("f", 0o764))
	before := requireFile(t, "f", oldText).Sys().(*syscall.Stat_t)
	require.NoError(t, write("f", "new\n"))
	after := requireFile(t, "f", "new\n").Sys().(*syscall.Stat_t)
	require.Equal(t, []uint32{before.Mode, before.Uid, before.Gid}, []uint32{after.Mode, after.Uid, after.Gid})
	require.NotEqual(t, before.Ino, after.Ino, "an ordinary file is replaced in one step")
}

func TestAccessControlListIsKept(t *testing.T) {
	withOldFile(t)
	// The owner may read and write, the user nobody may read, and the group and others may do nothing.
	const name, acl = "system.posix_acl_access", "\x02\x00\x00\x00" +
		"\x01\x00\x06\x00\xff\xff\xff\xff" + "\x02\x00\x04\x00\xfe\xff\x00\x00" + "\x04\x00\x00\x00\xff\xff\xff\xff" +
		"\x10\x00\x04\x00\xff\xff\xff\xff" + "\x20\x00\x00\x00\xff\xff\xff\xff"
	if err := unix.Setxattr("f", name, []byte(acl), 0); err != nil {
		t.Skip("no access control lists here:", err)
	}
	require.NoError(t, write("f", "new\n"))
	requireFile(t, "f", "new\n")
	kept, err := attributes("f")
	require.NoError(t, err)
	require.Equal(t, acl, kept[name])

	// Nor does a file gain the list that its directory hands to new files.
	require.NoError(t, os.WriteFile("plain", nil, 0o640))
	require.NoError(t, unix.Setxattr(".", "system.posix_acl_default", []byte(acl), 0))
	require.NoError(t, write("plain", "new\n"))
	kept, err = attributes("plain")
	require.NoError(t, err)
	require.NotContains(t, kept, name)
}

func TestExtendedAttributesAreKept(t *testing.T) {
	for _, name := range []string{"user.origin", "trusted.origin"} {
		withOldFile(t)
		if err := unix.Setxattr("f", name, []byte("survey"), 0); err != nil {
			t.Skip("cannot set", name, err)
		}
		require.NoError(t, write("f", "new\n"))
		requireFile(t, "f", "new\n")
		kept, err := attributes("f")
		require.NoError(t, err)
		require.Equal(t, "survey", kept[name])
	}
}

// onFlush calls see before each file or directory is put on the disk.
func onFlush(t *testing.T, see func(*os.File)) {
	original := flush
	t.Cleanup(func() { flush = original })
	flush = func(file *os.File) error {
		see(file)
		return original(file)
	}
}

func TestWholeOutputIsOnTheDiskBeforeTheOldFileChanges(t *testing.T) {
	withOldFile(t)
	require.NoError(t, os.WriteFile("linked", []byte(oldText), 0o644))
	require.NoError(t, os.Link("linked", "twin"))
	for name, want := range map[string][]string{
		"new":    {"new.magpie-partial: ", ".: new\n"},
		"f":      {"f.magpie-partial: " + oldText, ".: new\n"},
		"linked": {"linked.magpie-partial: " + oldText, ".: " + oldText + "spare new\n", "linked: new\nspare new\n"},
	} {
		t.Run(name, func(t *testing.T) {
			var steps []string
			onFlush(t, func(file *os.File) {
				text, _ := os.ReadFile(name)
				step := regexp.MustCompile(`-\w{8}$`).ReplaceAllString(file.Name(), "") + ": " + string(text)
				if spares, _ := filepath.Glob(name + ".magpie-complete-*"); len(spares) > 0 {
					text, _ = os.ReadFile(spares[0])
					step += "spare " + string(text)
				}
				steps = append(steps, step)
			})
			require.NoError(t, write(name, "new\n"))
			require.Equal(t, want, steps)
		})
	}
}

func TestLongestNameCanBeWritten(t *testing.T) {
	withOldFile(t)
	name := strings.Repeat("🐦", 63)
	require.NoError(t, write(name, "new\n"))
	requireFile(t, name, "new\n")
}

func TestNewFileFollowsTheUmask(t *testing.T) {
	withOldFile(t)
	defer syscall.Umask(syscall.Umask(0o027))
	require.NoError(t, write("new", "x"))
	require.Equal(t, fs.FileMode(0o640), requireFile(t, "new", "x").Mode())
}

func TestSymlinksAreFollowed(t *testing.T) {
	withOldFile(t)
	require.NoError(t, os.MkdirAll("a/b", 0o755))
	for link, target := range map[string]string{"link": "f", "a/up": "../link", "dangling": "made", "deep": "a/b", "back": "deep/../c", "loop": "loop"} {
		require.NoError(t, os.Symlink(target, link))
	}
	for link, file := range map[string]string{"link": "f", "a/up": "f", "dangling": "made", "back": "a/c"} {
		require.NoError(t, write(link, link))
		requireFile(t, file, link)
		_, err := os.Readlink(link)
		require.NoError(t, err)
	}
	require.ErrorIs(t, write("loop", "x"), syscall.ELOOP)
}

func TestHardLinksSeeTheNewContents(t *testing.T) {
	withOldFile(t)
	require.NoError(t, os.Link("f", "twin"))
	for _, text := range []string{"longer than the old contents\n", "short\n", ""} {
		require.NoError(t, write("f", text))
		requireFile(t, "twin", text)
	}
}

func TestFullDiskLeavesAHardLinkedFileWhole(t *testing.T) {
	withOldFile(t)
	require.NoError(t, os.Link("f", "twin"))
	var limit syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	err := writeWith(t.Context(), "f", func(w io.Writer) error {
		// The draft still fits, and then the copy does not.
		_, err := io.WriteString(w, strings.Repeat("x", 1000))
		return errors.Join(err, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 100, Max: limit.Max}))
	})
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	require.ErrorIs(t, err, syscall.EFBIG)
	requireFile(t, "f", oldText)
}

func TestFailureOrInterruptLeavesTheOldFileWhole(t *testing.T) {
	withOldFile(t)
	for _, name := range []string{"f", "new"} {
		err := writeWith(t.Context(), name, func(w io.Writer) error {
			fmt.Fprint(w, "half")
			return &fs.PathError{Op: "write", Path: "draft", Err: syscall.ENOSPC}
		})
		require.EqualError(t, err, "cannot write "+name+": no space left on device")

		ctx, interrupt := context.WithCancel(t.Context())
		returned := make(chan struct{})
		err = writeWith(ctx, name, func(w io.Writer) error {
			fmt.Fprint(w, "half")
			interrupt()
			<-returned
			return nil
		})
		close(returned)
		require.ErrorIs(t, err, context.Canceled)
	}
	requireFile(t, "f", oldText)
	require.NoFileExists(t, "new")
}

func TestReadOnlyFileIsRefused(t *testing.T) {
	withOldFile(t)
	require.NoError(t, os.Chmod(".", 0o777))
	require.NoError(t, os.Chmod("f", 0o444))
	dropRoot(t)
	_, err := Check("f")
	require.EqualError(t, err, "cannot write f: permission denied")
	requireFile(t, "f", oldText)
}

func TestWritableFileInAReadOnlyDirectory(t *testing.T) {
	withOldFile(t)
	require.NoError(t, os.Chmod("f", 0o666))
	require.NoError(t, os.Chmod(".", 0o555))
	t.Cleanup(func() { require.NoError(t, os.Chmod(".", 0o755)) })
	t.Setenv("TMPDIR", "/tmp")
	if os.Geteuid() == 0 {
		_ = os.Chown("f", nobody, os.Getegid()) // the owner could give a draft the file's mode
	}
	dropRoot(t)
	var draftModes []fs.FileMode
	onFlush(t, func(file *os.File) {
		if info, err := file.Stat(); err == nil && strings.HasPrefix(file.Name(), "/tmp/f.magpie-") {
			draftModes = append(draftModes, info.Mode())
		}
	})
	require.NoError(t, write("f", "new\n"))
	requireFile(t, "f", "new\n")
	require.Equal(t, []fs.FileMode{0o600}, draftModes, "in another directory, only its mode guards a draft")
	_, err := Check("new")
	require.ErrorIs(t, err, fs.ErrPermission)
}

func TestCheckRefusesWhatCannotBeAFile(t *testing.T) {
	withOldFile(t)
	for _, name := range []string{"", ".", "missing/f", "missing/", "f/g"} {
		_, err := Check(name)
		require.ErrorContains(t, err, "cannot write "+name+": ")
	}
}

func TestFIFOIsWrittenNotReplaced(t *testing.T) {
	withOldFile(t)
	require.NoError(t, syscall.Mkfifo("fifo", 0o600))
	f, err := Check("fifo") // must not wait for a reader
	require.NoError(t, err)
	done := make(chan error)
	go func() {
		done <- f.Write(t.Context(), func(w io.Writer) error {
			for {
				if _, err := io.WriteString(w, "more"); err != nil {
					return err
				}
			}
		})
	}()
	reader, err := os.Open("fifo")
	require.NoError(t, err)
	got, err := io.ReadAll(io.LimitReader(reader, 8))
	require.NoError(t, errors.Join(err, reader.Close()))
	require.Equal(t, "moremore", string(got))
	require.NoError(t, <-done, "a closed pipe ends quietly")
}

func TestDescriptorIsAppendedTo(t *testing.T) {
	withOldFile(t)
	log, err := os.OpenFile("f", os.O_WRONLY|os.O_APPEND, 0)
	require.NoError(t, err)
	defer log.Close()
	require.NoError(t, write(fmt.Sprint("/dev/fd/", log.Fd()), "more\n"))
	requireFile(t, "f", oldText+"more\n")
}
