//go:build !(linux || darwin || freebsd || netbsd)

package outfile

import (
	"io/fs"
	"os"
)

// impersonate reports that temp cannot stand in for the old file: here a mode does not hold all of a
// file's permissions, and only writing in place keeps them.
func impersonate(*os.File, string, fs.FileInfo) bool { return false }
