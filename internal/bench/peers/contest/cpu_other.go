//go:build !unix

package contest

import "time"

// cpuTime stands still here, so no CPU time is reported.
func cpuTime() time.Duration { return 0 }
