package outfile

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// impersonate gives temp the owner, mode and extended attributes of old, and reports whether it can then
// stand in for it. It cannot where old has other names, or either may have an access control list.
func impersonate(temp, old *os.File, info fs.FileInfo) bool {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Nlink == 1 && isLocal(old) && copyAttributes(temp.Name(), old.Name()) &&
		temp.Chown(int(stat.Uid), int(stat.Gid)) == nil && temp.Chmod(info.Mode()) == nil
}

// isLocal reports whether this kernel decides who may use file. A server may keep a list that it does not show us.
func isLocal(file *os.File) bool {
	var stat unix.Statfs_t
	if unix.Statfs(file.Name(), &stat) != nil {
		return false
	}
	switch uint32(stat.Type) {
	case unix.NFS_SUPER_MAGIC, unix.SMB_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.FUSE_SUPER_MAGIC, unix.V9FS_MAGIC:
		return false
	}
	return true
}

// copyAttributes copies the user's extended attributes, and reports whether the two files then agree in all,
// such as a security label, and have no access control list. Every kind of list is a "system." attribute.
func copyAttributes(dst, src string) bool {
	want, err := attributes(src)
	if err != nil {
		return false
	}
	for name, value := range want {
		if strings.HasPrefix(name, "system.") || strings.HasPrefix(name, "user.") && unix.Setxattr(dst, name, []byte(value), 0) != nil {
			return false
		}
	}
	got, err := attributes(dst)
	return err == nil && maps.Equal(got, want)
}

func attributes(path string) (map[string]string, error) {
	const kernelLimit = 64 << 10 // on the list of names, and on each value
	buf := make([]byte, kernelLimit)
	n, err := unix.Listxattr(path, buf)
	if errors.Is(err, unix.ENOTSUP) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	values := map[string]string{}
	for name := range strings.FieldsFuncSeq(string(buf[:n]), func(r rune) bool { return r == 0 }) {
		if n, err = unix.Getxattr(path, name, buf); err != nil {
			return nil, err
		}
		values[name] = string(buf[:n])
	}
	return values, nil
}
