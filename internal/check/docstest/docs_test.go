// Package docstest keeps the manual true to the code.
package docstest

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var repository = os.DirFS("../../..")

func filesEnding(t *testing.T, suffix string) map[string]string {
	files := map[string]string{}
	require.NoError(t, fs.WalkDir(repository, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, suffix) {
			return err
		}
		text, err := fs.ReadFile(repository, name)
		files[name] = string(text)
		return err
	}))
	require.NotEmpty(t, files)
	return files
}

var indent = regexp.MustCompile(`(?m)^[ \t]+`)

func allGoCode(t *testing.T) string {
	var code strings.Builder
	for _, text := range filesEnding(t, ".go") {
		code.WriteString(indent.ReplaceAllString(text, ""))
	}
	return code.String()
}

// eachMatch calls check with the pattern's group, for every match in every page.
func eachMatch(t *testing.T, pattern string, check func(page, group string)) {
	found := false
	for page, text := range filesEnding(t, ".md") {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
			found = true
			check(page, match[1])
		}
	}
	require.True(t, found)
}

func TestGoCodeInTheDocsIsQuotedFromCodeThatCompiles(t *testing.T) {
	code := allGoCode(t)
	eachMatch(t, "(?s)```go\n(.*?)```", func(page, block string) {
		require.True(t, strings.Contains(code, "\n"+indent.ReplaceAllString(block, "")), "%s has a block that is in no Go file:\n%s", page, block)
	})
}

func TestTheTestsThatTheDocsNameExist(t *testing.T) {
	code := allGoCode(t)
	eachMatch(t, "`((?:Test|Fuzz)[A-Z]\\w+)`", func(page, name string) {
		require.True(t, strings.Contains(code, "\nfunc "+name+"("), "%s names %s", page, name)
	})
}

func TestLinksLeadToFilesAndHeadings(t *testing.T) {
	pages, notInAnchors := filesEnding(t, ".md"), regexp.MustCompile(`[^\w\n#-]`)
	// The first alternative passes over code, where f[T](x) looks like a link.
	eachMatch(t, "(?s)```.*?```|`[^`]*`|\\]\\(([^):]+)\\)", func(page, link string) {
		if link == "" {
			return
		}
		file, anchor, hasAnchor := strings.Cut(link, "#")
		target := page
		if file != "" {
			target = path.Join(path.Dir(page), file)
		}
		_, err := fs.Stat(repository, target)
		require.NoError(t, err, "%s links to %s", page, link)
		if hasAnchor {
			anchors := notInAnchors.ReplaceAllString(strings.ToLower(strings.ReplaceAll(pages[target], " ", "-")), "")
			require.True(t, strings.Contains(anchors, "#-"+anchor+"\n"), "%s links to %s", page, link)
		}
	})
}
