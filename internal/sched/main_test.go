package sched

import (
	"fmt"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	NewPanicError = func(recovered any) error { return fmt.Errorf("panic in task: %v", recovered) }
	goleak.VerifyTestMain(m)
}
