package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

var (
	// shellBlock finds a marker, the commands, and any output quoted straight after them.
	shellBlock = regexp.MustCompile("(?ms)(<!-- tested -->\\s*)?^[ \\t]*```sh\\n(.*?)^[ \\t]*```(?:\\n```text\\n(.*?)^```)?")
	// commandLine finds the arguments of imprint up to the first shell operator.
	commandLine = regexp.MustCompile(`(?m)(?:^|[|&;(])\s*(?:\w+=\S* +)*(?:\S*bin/)?imprint +((?:'[^']*'|"[^"]*"|[^\n'"|&;<>()#])*)`)
	shellWords  = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|[^\s'"])+`)
	redirection = regexp.MustCompile(` [12]>`)

	pageLink    = regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

// pages returns the text of the README and of each page of the docs, by path.
func pages(t *testing.T) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, pattern := range []string{"README.md", "docs/*.md"} {
		paths, err := filepath.Glob(filepath.Join(repository, pattern))
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			texts[path] = string(data)
		}
	}
	return texts
}

func TestDocsLinksLeadSomewhere(t *testing.T) {
	texts := pages(t)
	for path, page := range texts {
		for _, link := range pageLink.FindAllStringSubmatch(page, -1) {
			to, anchor := path, link[2]
			if link[1] != "" {
				to = filepath.Join(filepath.Dir(path), link[1])
			}
			if _, err := os.Stat(to); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if anchor != "" && !slices.Contains(anchors(texts[to]), anchor) {
				t.Errorf("%s: %s has no heading #%s", path, to, anchor)
			}
		}
	}
}

// anchors spells a page's headings as GitHub does in links.
func anchors(page string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func TestDocsParse(t *testing.T) {
	found := 0
	for path, page := range pages(t) {
		for _, block := range shellBlock.FindAllStringSubmatch(page, -1) {
			for _, args := range imprintCommands(block[2]) {
				found++
				if _, err := parse(args); err != nil {
					t.Errorf("%s: imprint %s: %v", path, strings.Join(args, " "), err)
				}
			}
		}
	}
	if found == 0 {
		t.Error("found no command in the docs")
	}
}

func TestParseRefusesMistakes(t *testing.T) {
	lines := imprintCommands(`imprint publsh rest-api/orders orders.yaml
cat orders.yaml | imprint publish rest-api/orders - \
  --too prod
IMPRINT_PREFIX=x bin/imprint release rest-api/orders prod  # no version
v=$(imprint rollback rest-api/orders)
imprint domain attach api.example.com rest-api/orders prod
imprint domain remove api.example.com`)
	if len(lines) != 6 {
		t.Fatalf("found %q, want six commands", lines)
	}
	for _, args := range lines {
		if _, err := parse(args); err == nil {
			t.Errorf("%q parses", args)
		}
	}
}

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if cmd.Hidden {
			return
		}
		shown := cmd.HasSubCommands() && cmd.Example != ""
		for _, args := range imprintCommands(cmd.Example) {
			path, err := parse(args)
			if err != nil {
				t.Errorf("%s: example %q: %v", cmd.CommandPath(), args, err)
			}
			shown = shown || path == cmd.CommandPath()
		}
		if !shown {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(rootCommand(new(app)))
}

// imprintCommands returns the arguments of each use of imprint in a script. A
// word with a shell variable stands for a value that any flag takes.
func imprintCommands(script string) [][]string {
	script = redirection.ReplaceAllString(strings.ReplaceAll(script, "\\\n", " "), " >")
	var commands [][]string
	for _, match := range commandLine.FindAllStringSubmatch(script, -1) {
		args := shellWords.FindAllString(match[1], -1)
		for i, word := range args {
			if args[i] = strings.NewReplacer(`'`, "", `"`, "").Replace(word); strings.HasPrefix(args[i], "$") {
				args[i] = "1"
			}
		}
		commands = append(commands, args)
	}
	return commands
}

// parse does what cobra does before it runs a command, and returns its path.
func parse(args []string) (string, error) {
	root := rootCommand(new(app))
	root.InitDefaultHelpCmd()
	cmd, rest, err := root.Find(args)
	if err != nil || slices.Contains(rest, "--help") {
		return "", err
	}
	cmd.InitDefaultVersionFlag()
	if err := cmd.ParseFlags(rest); err != nil {
		return "", err
	}
	if cmd.HasSubCommands() && !cmd.Flags().Changed("version") {
		return "", errors.New("names no command")
	}
	if err := cmp.Or(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
		return "", fmt.Errorf("%s: %w", cmd.CommandPath(), err)
	}
	return cmd.CommandPath(), nil
}
