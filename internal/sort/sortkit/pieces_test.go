package sortkit

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestALoneWorkersPiecesAreShortEnoughToBePreempted(t *testing.T) {
	for _, n := range []int{maxPiece + 1, 1 << 30} {
		lo, hi := Piece(n, Pieces(nil, n), 0)
		require.LessOrEqual(t, hi-lo, maxPiece)
	}
}
