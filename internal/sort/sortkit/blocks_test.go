package sortkit

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestALoneWorkersPiecesAreShortEnoughToBePreempted(t *testing.T) {
	for _, n := range []int{maxPiece + 1, 1 << 30} {
		require.LessOrEqual(t, Pieces(nil, n).Size, maxPiece)
	}
}
