//go:build linux || darwin || freebsd || netbsd

package outfile

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// impersonate gives temp the owner and mode of the file at path, and reports whether it can then
// stand in for it. It cannot where that file has other names, or either has an access control list.
func impersonate(temp *os.File, path string, old fs.FileInfo) bool {
	stat := old.Sys().(*syscall.Stat_t)
	return stat.Nlink == 1 && !hasACL(path) && !hasACL(temp.Name()) &&
		temp.Chown(int(stat.Uid), int(stat.Gid)) == nil && temp.Chmod(old.Mode()) == nil
}

func hasACL(path string) bool {
	size, err := unix.Getxattr(path, "system.posix_acl_access", nil)
	return err == nil && size > 0
}
