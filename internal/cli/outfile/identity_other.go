//go:build !linux

package outfile

import (
	"io/fs"
	"os"
)

// impersonate reports that temp cannot stand in for the old file. On macOS, the BSDs and Windows that file
// may have an access control list that we cannot read, and only writing in place keeps it.
func impersonate(_, _ *os.File, _ fs.FileInfo) bool { return false }
