package main

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestReportOnGosFunctionsAgreesWithAMapAndSorts(t *testing.T) {
	text, err := goFunctions(t.Context())
	require.NoError(t, err)
	rows, err := read(bytes.NewReader(text), "package", "lines")
	require.NoError(t, err)
	require.Greater(t, len(rows), 30_000)

	var want []summary
	values := map[string][]float64{}
	for _, r := range rows {
		if values[r.group] == nil {
			want = append(want, summary{name: r.group})
		}
		values[r.group] = append(values[r.group], r.value)
	}
	for i, s := range want {
		sorted := slices.Sorted(slices.Values(values[s.name]))
		want[i].rows, want[i].median = len(sorted), sorted[len(sorted)/2]
		for _, value := range sorted {
			want[i].total += value
		}
	}
	slices.SortStableFunc(want, func(a, b summary) int { return cmp.Compare(b.total, a.total) })
	require.Equal(t, want[:10], topTen(rows))
	require.True(t, slices.ContainsFunc(want[:10], func(s summary) bool { return s.name == "runtime" }))
}

func TestFunctionsAreMeasuredInLines(t *testing.T) {
	records, err := functionsIn("p/f.go", []byte("package p\n\nfunc a() int\n\ntype t struct {\n}\n\nfunc b() {\n\tprint(`\nfunc c() {\n}\n`)\n}\n"))
	require.NoError(t, err)
	require.Equal(t, [][]string{{"p", "f.go", "a", "1"}, {"p", "f.go", "b", "6"}}, records)
}

func TestReportOnAFile(t *testing.T) {
	report := func(text, value string) (string, error) {
		name, out := filepath.Join(t.TempDir(), "sales.csv"), new(strings.Builder)
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
		err := run(t.Context(), out, []string{name, "shop", value})
		return strings.Join(strings.Fields(out.String()), " "), err
	}
	out, err := report("shop,price\na,1\n\"b,c\",20\na,5\na,2.5\n", "price")
	require.NoError(t, err)
	require.Equal(t, `total rows median shop 20 1 20 "b,c" 8.5 3 2.5 "a"`, out)

	_, err = report("shop,price\na,1\na,n/a\n", "price")
	require.ErrorContains(t, err, `sales.csv: line 3: "n/a" is not a number`)
	_, err = report("shop,price\n", "cost")
	require.ErrorContains(t, err, `"cost"`)
}
