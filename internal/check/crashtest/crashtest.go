// Package crashtest observes calls that do not return.
package crashtest

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/magpie/magpie/runtime/compute"
)

// PanicOf requires f to panic with a *PanicError, and returns that.
func PanicOf(t *testing.T, f func()) (caught *compute.PanicError) {
	t.Helper()
	defer func() {
		recovered := recover()
		require.IsType(t, caught, recovered)
		caught = recovered.(*compute.PanicError)
	}()
	f()
	return nil
}

// EndsByGoexit reports whether f ends its goroutine instead of returning.
func EndsByGoexit(f func()) bool {
	returned := false
	var wg sync.WaitGroup
	wg.Go(func() {
		f()
		returned = true
	})
	wg.Wait()
	return !returned
}
