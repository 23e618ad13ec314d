package chaselev

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

// The protocol is tested and explored through package deque. Here is what only the scheduler uses.

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestStealLeavesARefusedElement(t *testing.T) {
	var d Deque[string]
	only := new("only")
	d.Push(only)
	p, lost := d.Steal(func() bool { return false })
	require.Nil(t, p)
	require.False(t, lost)

	p, lost = d.Steal(func() bool {
		require.False(t, d.Claim())
		require.Same(t, only, d.Contest())
		d.Push(new("later"))
		return true
	})
	require.Nil(t, p, "an element pushed after the check began must not be taken on its strength")
	require.True(t, lost)
	require.Equal(t, 1, d.Len())
}

func TestAClaimOnAnEmptiedDequeFailsAndLeavesItUsable(t *testing.T) {
	var d Deque[int]
	d.Push(new(1))
	_, _ = d.Steal(nil)
	require.False(t, d.Claim())
	require.Nil(t, d.Contest())

	d.Push(new(2))
	p, _ := d.Steal(nil)
	require.Equal(t, 2, *p)
}
