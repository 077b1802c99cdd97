package cli

import (
	"regexp"
	"strings"
	"testing"

	"imprint/shared/contract"
)

const hostile = "a\x1b[2J\u009b\u202eb"

var styles = regexp.MustCompile("\x1b\\[\\d+m")

func TestATerminalGetsNoControlCharacters(t *testing.T) {
	for name, tc := range map[string]struct {
		print func(*printer)
		want  string
	}{
		"line":     {func(p *printer) { p.line("%s\x9b", hostile) }, "a [2J b\uFFFD\n"},
		"table":    {func(p *printer) { p.table("A|B", [][]string{{hostile + "\tc", ""}}) }, "A          B\na [2J b c  -\n"},
		"object":   {func(p *printer) { _ = p.value(hostile) }, `"a\u001b[2J\u009b\u202eb"` + "\n"},
		"document": {func(p *printer) { _ = p.document([]byte("é\r\n\t" + hostile)) }, "é\n\t" + `a\u001b[2J\u009b\u202eb` + "\n"},
		"binary":   {func(p *printer) { _ = p.document([]byte{0x9b, 0xff}) }, ""},
	} {
		var out strings.Builder
		if tc.print(&printer{w: &out, width: 80}); styles.ReplaceAllString(out.String(), "") != tc.want {
			t.Errorf("%s: got %q, want %q", name, &out, tc.want)
		}
	}
}

func TestProgressRedrawsOneLineThatFits(t *testing.T) {
	var out strings.Builder
	p := &progress{to: &printer{w: &out, width: 25}}
	p.show("far too long for the terminal", &contract.Rollout{Percent: 50})
	p.show("baking", &contract.Rollout{Percent: 100})
	p.end()
	want := "\r/ [#####     ] far too l" + "\r- [##########] baking   " + "\r" + strings.Repeat(" ", 21) + "\r"
	if out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}

func TestProgressPrintsOnlyChangesToAPipe(t *testing.T) {
	var out strings.Builder
	p := &progress{to: &printer{w: &out}, subject: "rest-api/orders prod"}
	for _, description := range []string{"queued", "queued", "baking"} {
		p.show(description, nil)
	}
	p.end()
	if want := "rest-api/orders prod: queued\nrest-api/orders prod: baking\n"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}
