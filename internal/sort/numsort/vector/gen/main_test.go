package main

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAssemblyIsUpToDate(t *testing.T) {
	committed, err := os.ReadFile("../vector_amd64.s")
	require.NoError(t, err)
	committed = bytes.ReplaceAll(committed, []byte("\r"), nil)
	require.True(t, bytes.Equal(generate(), committed), "run go generate")
}
