package sortkit

import (
	"runtime"
	"testing"
	"weak"

	"github.com/stretchr/testify/require"
)

func TestIdleScratchGoesAtTheNextCollection(t *testing.T) {
	s := Borrow()
	alive := weak.Make(s)
	s.Return()
	runtime.GC()
	require.Nil(t, alive.Value())
	require.NotNil(t, Borrow())
}
