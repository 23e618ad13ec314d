package executor

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestKeyTableTellsApartKeysWithOneHashAsItGrowsAndShrinks(t *testing.T) {
	var table keyTable
	flows := make([]*Flow, 3*smallTable+1)
	for i := range flows {
		flows[i] = &Flow{key: strconv.Itoa(i), hash: hashKey(strconv.Itoa(i / 3))}
		table.add(flows[i])
	}
	for i := range flows {
		f := flows[i*7%len(flows)]
		require.Same(t, f, table.find(f.key, f.hash))
		table.remove(f)
		require.Nil(t, table.find(f.key, f.hash))
	}
	require.LessOrEqual(t, len(table.buckets), smallTable)
}
