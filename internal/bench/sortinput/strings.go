package sortinput

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Strings lists the shapes of generated text. GoSource returns real text.
func Strings() []Shape[string] {
	return append([]Shape[string]{
		each("words", word),
		{"paths", below("/srv/storage/projects/archive/2024/")},
		{"urls", below("https://www.example.com/catalog/v2/products/")},
		fewDistinct("duplicates", 1000, word),
		{"empty-and-long", emptyAndLong},
	}, ofEveryKind(word)...)
}

func word(r *rand.Rand) string { return letters(r, 3+r.IntN(10)) }

func letters(r *rand.Rand, n int) string {
	b := make([]byte, n)
	for i := range b {
		b[i] = 'a' + byte(r.IntN(26))
	}
	return string(b)
}

// below names files in a tree of directories, two to five deep, under root.
func below(root string) func(*rand.Rand, []string) {
	return func(r *rand.Rand, xs []string) {
		var directories [12]string
		for i := range directories {
			directories[i] = word(r) + "/"
		}
		for i := range xs {
			path := root
			for range 2 + r.IntN(4) {
				path += directories[r.IntN(len(directories))]
			}
			xs[i] = path + word(r)
		}
	}
}

// emptyAndLong is a quarter empty strings and 1% long ones, which share a
// prefix of 1,000 to 4,000 bytes. The rest are words.
func emptyAndLong(r *rand.Rand, xs []string) {
	prefix := letters(r, 4000)
	for i := range xs {
		switch percent := r.IntN(100); {
		case percent == 0:
			xs[i] = prefix[:1000+r.IntN(3001)] + word(r)
		case percent > 25:
			xs[i] = word(r)
		}
	}
}

// GoSource returns the lines of every .go file under GOROOT/src, without their
// line ends. It asks the go command where that is.
func GoSource() ([]string, error) {
	out, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return nil, fmt.Errorf("finding Go's source with \"go env GOROOT\": %w", err)
	}
	source := os.DirFS(filepath.Join(strings.TrimSpace(string(out)), "src"))
	var lines []string
	err = fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Ext(path) != ".go" {
			return err
		}
		text, err := fs.ReadFile(source, path)
		for line := range strings.Lines(string(text)) {
			lines = append(lines, strings.TrimSuffix(line, "\n"))
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("reading Go's source: %w", err)
	}
	return lines, nil
}
