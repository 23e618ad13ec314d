package report

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/magpie/magpie/internal/bench/peers/contest"
)

// replaceBetween puts text between the file's two markers of that name.
func replaceBetween(path, name, text string) error {
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	opening, closing := "<!-- bench:"+name+" -->", "<!-- /bench:"+name+" -->"
	before, rest, _ := strings.Cut(string(old), opening)
	_, after, found := strings.Cut(rest, closing)
	if !found {
		return fmt.Errorf("%s needs the lines %s and %s", path, opening, closing)
	}
	return os.WriteFile(path, []byte(before+opening+"\n\n"+text+closing+after), 0o644)
}

// A page is Markdown being written.
type page struct{ strings.Builder }

func (p *page) paragraph(format string, args ...any) { fmt.Fprintf(p, format+"\n\n", args...) }

// table writes the lines, of which the first is the header.
func (p *page) table(lines [][]string) {
	rule := slices.Repeat([]string{"---"}, len(lines[0]))
	for _, cells := range slices.Insert(lines, 1, rule) {
		for _, cell := range cells {
			p.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
		}
		p.WriteString("|\n")
	}
	p.WriteString("\n")
}

func verdictCells(verdicts ...contest.Verdict) []string {
	var outcomes, goals []string
	for _, v := range verdicts {
		goal := "none"
		switch v.Status() {
		case "met":
			goal = v.Goal + ": met"
		case "missed":
			goal = v.Goal + ": **missed**"
		}
		outcomes, goals = append(outcomes, v.Outcome), append(goals, goal)
	}
	// Spaces that do not break keep each goal level with its outcome.
	cell := func(lines []string) string { return strings.ReplaceAll(strings.Join(lines, "<br>"), " ", "\u00a0") }
	return []string{cell(outcomes), cell(goals)}
}

// measured returns the suite's rows that have figures.
func (r *Record) measured(suite contest.Suite) []contest.Row {
	return slices.DeleteFunc(slices.Clone(suite.Rows), func(row contest.Row) bool {
		return r.Results[suite.Name][row.Name] == nil
	})
}

// gallery returns the charts of the suites, for the page on method.
func gallery(suites []contest.Suite, charts map[string]*chart) string {
	var p page
	for _, suite := range suites {
		if charts[suite.Name] != nil {
			p.paragraph("![%s](%s)", suite.Title, chartPath(suite.Name))
		}
	}
	return p.String()
}

// tables returns the whole page of results.
func (r *Record) tables(suites []contest.Suite, unsteady []string) string {
	var p page
	p.paragraph("# Results")
	p.paragraph("`make bench` writes this page. [Performance](%s) has the method, the charts and the causes of the losses.", methodPage)
	p.paragraph("## Machine and versions")
	p.paragraph("%v. Every contestant has %d workers, unless its table says otherwise.", r.Machine, r.Machine.GOMAXPROCS)
	peers := [][]string{{"Software", "Version"}}
	for _, name := range slices.Sorted(maps.Keys(r.Versions)) {
		peers = append(peers, []string{name, r.Versions[name]})
	}
	for _, name := range slices.Sorted(maps.Keys(r.Missing)) {
		peers = append(peers, []string{name, "not installed: " + r.Missing[name]})
	}
	p.table(peers)
	p.paragraph("## Targets")
	p.table(r.tally(suites))
	for _, suite := range suites {
		p.paragraph("## %s", suite.Title)
		if suite.Note != "" {
			p.paragraph("%s", suite.Note)
		}
		r.suiteTables(&p, suite)
	}
	if len(unsteady) > 0 {
		p.paragraph("## Figures that the README leaves out")
		p.paragraph("These were timed once, or differed between passes. Each line has the result of every pass.")
		p.paragraph("- %s", strings.Join(unsteady, "\n- "))
	}
	return strings.TrimSuffix(p.String(), "\n")
}

func (r *Record) tally(suites []contest.Suite) [][]string {
	lines := [][]string{{"Table", "Rows", "Targets met", "Targets missed"}}
	for _, suite := range suites {
		results, counts := r.Results[suite.Name], map[string]int{}
		for _, row := range r.measured(suite) {
			for _, v := range row.Judge(results[row.Name]) {
				counts[v.Status()]++
			}
		}
		for _, mean := range suite.Means {
			counts[mean.Judge(suite.Rows, results).Status()]++
		}
		lines = append(lines, []string{suite.Title, "`^" + suite.Name + "/`", fmt.Sprint(counts["met"]), fmt.Sprint(counts["missed"])})
	}
	return lines
}

func (r *Record) suiteTables(p *page, suite contest.Suite) {
	results := r.Results[suite.Name]
	for rows := r.measured(suite); len(rows) > 0; {
		columns, count := sharedColumns(rows, results)
		lines := [][]string{slices.Concat([]string{"Work"}, columns, []string{"Result", "Target"})}
		for _, row := range rows[:count] {
			cells := []string{row.Name}
			for _, name := range columns {
				cell := ""
				if score, ok := results[row.Name].Find(name); ok {
					cell = strings.ReplaceAll(score.String(), " ", "\u00a0")
				}
				cells = append(cells, cell)
			}
			lines = append(lines, append(cells, verdictCells(row.Judge(results[row.Name])...)...))
		}
		p.table(lines)
		rows = rows[count:]
	}
	if len(suite.Means) > 0 {
		lines := [][]string{{"Geometric mean of", "Result", "Target"}}
		for _, mean := range suite.Means {
			lines = append(lines, append([]string{mean.Group}, verdictCells(mean.Judge(suite.Rows, results))...))
		}
		p.table(lines)
	}
}

// sharedColumns returns the contestants of the first count rows. A row that has
// no peer in common with those above it is left for a table of its own.
func sharedColumns(rows []contest.Row, results map[string]contest.Result) (columns []string, count int) {
	columns = []string{contest.Magpie}
	for ; count < len(rows); count++ {
		result := results[rows[count].Name]
		alone := len(columns) == 1 && len(result) == 1
		if count > 0 && !alone && !slices.ContainsFunc(result, func(s contest.Score) bool { return slices.Contains(columns[1:], s.Name) }) {
			break
		}
		for _, score := range result {
			if !slices.Contains(columns, score.Name) {
				columns = append(columns, score.Name)
			}
		}
	}
	return columns, count
}
