package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/magpie/magpie/forkjoin"
)

// goFunctions returns a CSV file with a row for each function in the source of the
// standard library: its package, file, first line and number of lines.
func goFunctions(ctx context.Context) ([]byte, error) {
	root, err := exec.CommandContext(ctx, "go", "env", "GOROOT").Output()
	if err != nil {
		return nil, fmt.Errorf("finding Go's source with \"go env GOROOT\": %w", err)
	}
	source := os.DirFS(strings.TrimSpace(string(root)) + "/src")
	var names []string
	if err := fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if name == "cmd" || path.Base(name) == "testdata" {
			return fs.SkipDir
		} else if err == nil && !entry.IsDir() && path.Ext(name) == ".go" {
			names = append(names, name)
		}
		return err
	}); err != nil {
		return nil, err
	}
	functions, err := forkjoin.MapErr(ctx, names, func(_ context.Context, name string) ([][]string, error) {
		text, err := fs.ReadFile(source, name)
		return functionsIn(name, string(text)), err
	})
	if err != nil {
		return nil, err
	}
	file := bytes.NewBufferString("package,file,declaration,lines\n")
	err = csv.NewWriter(file).WriteAll(slices.Concat(functions...))
	return file.Bytes(), err
}

// functionsIn relies on gofmt, which starts and ends a function in the first column.
func functionsIn(name, text string) (records [][]string) {
	for _, function := range strings.Split(text, "\nfunc ")[1:] {
		declaration, _, _ := strings.Cut(function, "\n")
		lines := 1
		if body, _, closed := strings.Cut(function, "\n}\n"); closed && !strings.HasSuffix(declaration, "}") && !strings.HasSuffix(declaration, ")") {
			lines = strings.Count(body, "\n") + 2
		}
		records = append(records, []string{path.Dir(name), path.Base(name), declaration, strconv.Itoa(lines)})
	}
	return records
}
