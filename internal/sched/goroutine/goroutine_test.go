package goroutine

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

func deep(levels int) uintptr {
	if levels == 0 {
		runtime.GC()
		return Current()
	}
	return deep(levels - 1)
}

func TestCurrentSurvivesAMovedStackAndDiffersBetweenGoroutines(t *testing.T) {
	own, other := Current(), make(chan uintptr)
	go func() { other <- Current() }()
	require.NotEqual(t, own, <-other)
	require.NotZero(t, own)
	require.Equal(t, own, deep(10_000))
}
