// Magpie sorts files on a work-stealing pool, and demonstrates, measures and sizes that pool.
// Run "magpie help" for its commands.
package main

import (
	"os"

	"github.com/magpie/magpie/internal/cli"
)

// version is set by release builds, with -ldflags "-X main.version=v1.2.3".
var version string

func main() {
	os.Exit(cli.Main(version))
}
