package sortcmd

import (
	"fmt"
	"math"
	"runtime/debug"
	"strconv"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
)

// memoryLimit returns the bytes that --max-memory asks for, or the default if it was not given.
func memoryLimit(flag string, given bool) (int64, error) {
	limit, err := humanize.ParseBytes(flag)
	switch {
	case !given:
		limit = defaultMemoryLimit(debug.SetMemoryLimit(-1), memlimit.FromCgroup, memlimit.FromSystem)
	case err != nil:
		return 0, fmt.Errorf("--max-memory takes a size such as 500MB or 8GiB, not %q", flag)
	}
	return int64(min(limit, math.MaxInt-1)), nil
}

// defaultMemoryLimit is GOMEMLIMIT if that is set, and otherwise 4 GiB, or 1 GiB where addresses have 32 bits.
// It stays a quarter below each limit at which the kernel kills, to leave room for the runtime and the rest of a pipeline.
func defaultMemoryLimit(goMemLimit int64, hardLimits ...memlimit.Provider) uint64 {
	limit := uint64(goMemLimit)
	if goMemLimit == math.MaxInt64 {
		if limit = 4 << 30; strconv.IntSize == 32 {
			limit = 1 << 30
		}
	}
	for _, provider := range hardLimits {
		if hard, err := provider(); err == nil { // an error means that there is none to be found
			limit = min(limit, hard/4*3)
		}
	}
	return limit
}
