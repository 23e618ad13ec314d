package workload

import (
	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/rival"
)

// MaxQueens is the largest board whose answer NQueens knows.
const MaxQueens = len(placements) - 1

var placements = [...]int64{1: 1, 0, 0, 2, 10, 4, 40, 92, 352, 724, 2_680, 14_200, 73_712, 365_596}

// NQueens counts the ways to place n queens, with one task for each legal square.
func NQueens(n int) Instance {
	all := uint32(1)<<n - 1
	return instanceOf(placements[n], board{free: all, squares: all}, queensSerial, queensParallel, queensRival)
}

// A board has a bit for each column of the row being filled.
type board struct {
	free        uint32 // columns without a queen
	left, right uint32 // attacked along a diagonal
	squares     uint32 // the legal squares that this task tries
}

// advance places queens for as long as there is exactly one square to try.
func (b board) advance() board {
	for b.squares != 0 && b.squares&(b.squares-1) == 0 {
		b.free, b.left, b.right = b.free^b.squares, (b.left|b.squares)<<1, (b.right|b.squares)>>1
		b.squares = b.free &^ (b.left | b.right)
	}
	return b
}

// split parts the first square to try from the rest.
func (b board) split() (first, rest board) {
	others := b.squares & (b.squares - 1)
	return board{b.free, b.left, b.right, b.squares ^ others}, board{b.free, b.left, b.right, others}
}

func (b board) solutions() int64 {
	if b.free == 0 {
		return 1
	}
	return 0
}

func queensSerial(b board) int64 {
	if b = b.advance(); b.squares == 0 {
		return b.solutions()
	}
	first, rest := b.split()
	return queensSerial(first) + queensSerial(rest)
}

func queensParallel(w *forkjoin.Worker, b board) int64 {
	if b = b.advance(); b.squares == 0 {
		return b.solutions()
	}
	first, rest := b.split()
	x, y := forkjoin.Join(w, queensParallel, first, rest)
	return x + y
}

func queensRival(w *rival.Worker, b board) int64 {
	if b = b.advance(); b.squares == 0 {
		return b.solutions()
	}
	first, rest := b.split()
	x, y := rival.Join(w, queensRival, first, rest)
	return x + y
}
