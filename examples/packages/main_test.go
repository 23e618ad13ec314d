package main

import (
	"bytes"
	"io/fs"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/graph"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var listStd = sync.OnceValues(exec.Command("go", "list", "-deps", "-json", "std").Output)

func std(t *testing.T) []*goPackage {
	listing, err := listStd()
	require.NoError(t, err)
	packages, err := read(bytes.NewReader(listing))
	require.NoError(t, err)
	require.Greater(t, len(packages), 200)
	return packages
}

func TestTheStandardLibraryGetsTheFingerprintsOfASerialPass(t *testing.T) {
	got, want := std(t), std(t)
	require.NoError(t, fingerprintAll(t.Context(), got))
	// go list -deps names a package only after all that it imports.
	for i, p := range want {
		require.NoError(t, forkjoin.Run(t.Context(), func(w *forkjoin.Worker) error { return p.makeFingerprint(w, want) }))
		require.Equal(t, p.fingerprint, got[i].fingerprint, p.ImportPath)
	}
}

func TestAMissingFileSpoilsOnlyThePackagesAboveIt(t *testing.T) {
	packages := std(t)
	find := func(path string) int {
		return slices.IndexFunc(packages, func(p *goPackage) bool { return p.ImportPath == path })
	}
	packages[find("net/url")].GoFiles = []string{"missing.go"}
	err := fingerprintAll(t.Context(), packages)
	require.ErrorIs(t, err, fs.ErrNotExist)
	var report *graph.RunError
	require.ErrorAs(t, err, &report)
	require.Contains(t, report.Skipped, find("net/http"))
	require.Contains(t, report.Skipped, find("net/rpc/jsonrpc")) // by way of net/rpc and net/http
	require.NotNil(t, packages[find("encoding/json")].fingerprint)
}

func TestABadListingIsRefused(t *testing.T) {
	_, err := read(strings.NewReader(`{"ImportPath": "a", "Imports": ["b"]}`))
	require.ErrorContains(t, err, "a imports b")
	_, err = read(strings.NewReader("fmt"))
	require.ErrorContains(t, err, "go list -deps -json")
}
