package measure

import (
	"cmp"
	"fmt"
	"runtime"

	"github.com/klauspost/cpuid/v2"
)

// Machine describes what a figure was measured on.
type Machine struct {
	CPU        string `json:"cpu"`
	OS         string `json:"os"`
	Arch       string `json:"arch"`
	Go         string `json:"go"`
	GOMAXPROCS int    `json:"gomaxprocs"`
}

// ThisMachine describes the running process.
func ThisMachine() Machine {
	return Machine{
		CPU:        cmp.Or(cpuid.CPU.BrandName, "unknown CPU"),
		OS:         runtime.GOOS,
		Arch:       runtime.GOARCH,
		Go:         runtime.Version(),
		GOMAXPROCS: runtime.GOMAXPROCS(0),
	}
}

func (m Machine) String() string {
	return fmt.Sprintf("%s, %s/%s, %s, GOMAXPROCS %d", m.CPU, m.OS, m.Arch, m.Go, m.GOMAXPROCS)
}
