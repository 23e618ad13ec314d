package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEachMutantsTextOccursOnce(t *testing.T) {
	for _, m := range mutants {
		_, err := m.apply("../../..")
		require.NoError(t, err, m.name)
		require.NotEqual(t, m.old, m.new, m.name)
	}
}

func TestOnlyABugThatBuildsAndFailsASoundTestIsCaught(t *testing.T) {
	l := lab{root: t.TempDir(), scratch: t.TempDir(), sound: map[check]bool{}}
	for name, text := range map[string]string{
		"go.mod": "module sample\n",
		"sample_test.go": `package sample
			import "testing"
			const two = 1 + 1
			func TestTwo(t *testing.T) { if two != 2 { t.Fail() } }
			func TestBroken(t *testing.T) { t.Fail() }`,
	} {
		require.NoError(t, os.WriteFile(filepath.Join(l.root, name), []byte(text), 0o600))
	}
	try := func(old, new, test string) error {
		return l.try(mutant{file: "sample_test.go", old: old, new: new, caughtBy: check{test: test}})
	}

	require.NoError(t, try("1 + 1", "1 - 1", "TestTwo"))
	require.ErrorIs(t, try("1 + 1", "2 * 1", "TestTwo"), errSurvived)
	require.ErrorContains(t, try("1 + 1", "1 +", "TestTwo"), "does not build")
	require.ErrorContains(t, try("3 + 3", "1", "TestTwo"), "0 times")
	require.ErrorContains(t, try("1 + 1", "1 - 1", "TestBroken"), "even without the bug")
	require.ErrorContains(t, try("1 + 1", "1 - 1", "TestMissing"), "even without the bug")
}
