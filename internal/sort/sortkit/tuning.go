package sortkit

import "time"

const (
	minBlock        = 1 << 12
	maxBlock        = 1 << 15
	blocksWanted    = 16
	maxBand         = 16
	minColumns      = 32
	piecesPerWorker = 4
	maxPieces       = 1024
	maxPiece        = 1 << 21
	InsertionMax    = 15
	RadixBuckets    = 1 << 12
	Oversampling    = 4
	maxSplitLevels  = 10
	Batch           = 256
	unclearedMin    = 1 << 16
	TimedMin        = 64
	TimedCalls      = 8
	costlyCall      = 25 * time.Nanosecond
	costlyJob       = 60 * time.Microsecond
)
