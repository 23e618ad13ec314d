package sizing

import (
	"time"

	"golang.org/x/sys/windows"
)

func processCPU() (time.Duration, error) {
	var created, exited, kernel, user windows.Filetime
	err := windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user)
	return span(kernel) + span(user), err
}

// span reads a Filetime that holds a length of time, in units of 100 ns, rather than a date.
func span(t windows.Filetime) time.Duration {
	return (time.Duration(t.HighDateTime)<<32 | time.Duration(t.LowDateTime)) * 100
}
