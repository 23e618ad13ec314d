package executor

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestKeyTableTellsApartKeysWithOneHashAsItGrowsAndShrinks(t *testing.T) {
	var table keyTable
	lanes := make([]*Lane, 10*smallTable)
	for i := range lanes {
		lanes[i] = &Lane{key: strconv.Itoa(i), hash: hashKey(strconv.Itoa(i / 3))}
		table.add(lanes[i])
	}
	for i := range lanes {
		l := lanes[i*7%len(lanes)]
		require.Same(t, l, table.find(l.key, l.hash))
		table.remove(l)
		require.Nil(t, table.find(l.key, l.hash))
	}
	require.LessOrEqual(t, len(table.buckets), 4*smallTable)
}
