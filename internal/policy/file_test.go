package policy_test

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plimsoll-dev/plimsoll/internal/plugins/pluginstest"
	. "github.com/plimsoll-dev/plimsoll/internal/policy"
)

const manifests = `kind: Service
metadata: {name: web}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: plimsoll, namespace: shop}
data:
  defaults: |
    mesh: smi
  web: |

    steps:
      - setWeight: 10
  api: |
    # a comment
    steps:
      - setWieght: 10
`

func inUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	want := mustParse(t, "mesh: smi", "steps: [{setWeight: 10}]")
	crlf := strings.ReplaceAll(manifests, "\n", "\r\n")
	for name, saved := range map[string]string{
		"clean": manifests, "CRLF": crlf, "CR": strings.ReplaceAll(manifests, "\n", "\r"), "BOM": "\ufeff" + manifests,
		"joined": strings.Replace(manifests, "apiVersion", "\ufeffapiVersion", 1), "Ctrl-Z": crlf + "\x1a",
		"PowerShell": inUTF16("\ufeff"+crlf, binary.LittleEndian), "big-endian": inUTF16("\ufeff"+manifests, binary.BigEndian),
	} {
		f, err := pluginstest.Parser.ReadFile("shop.yaml", strings.NewReader(saved), Defaults{})
		require.NoError(t, err, name)
		web, err := f.Select("shop/web")
		require.NoError(t, err, name)
		assert.Equal(t, want, web.Policy, name)
		assert.EqualError(t, f.Problems, "shop.yaml:17: api: step 1, setWieght: unknown field; did you mean setWeight?", name)
	}
}

func TestJSONIsReadAsKubectlReadsIt(t *testing.T) {
	f, err := pluginstest.Parser.ReadFile("f", strings.NewReader(`{"kind": "Service"}
{"kind": "ConfigMap", "metadata": {"name": "plimsoll"}, "data": {
	"web": "analysis: a\nchecks: {a: {max: 1, query: '\ud83d\ude80 \u00e9 \\ud83d'}}",
	"api": "mesh: x"}}`), Defaults{})
	require.NoError(t, err)
	assert.Equal(t, `🚀 é \ud83d`, f.Entries[0].Policy.Checks[0].Query)
	assert.ErrorContains(t, f.Problems, "f:4: api: mesh: cannot be")
}

func TestSelect(t *testing.T) {
	f, err := pluginstest.Parser.ReadFile("shop.yaml", strings.NewReader(manifests), Defaults{})
	require.NoError(t, err)
	for name, want := range map[string]string{"": "name one of shop/web, shop/api", "db": "no entry for db", "api": "shop.yaml:17"} {
		_, err := f.Select(name)
		assert.ErrorContains(t, err, want)
	}
	f, err = pluginstest.Parser.ReadFile("bare.yaml", strings.NewReader("mesh: alb"), Defaults{})
	require.NoError(t, err)
	only, err := f.Select("")
	require.NoError(t, err)
	assert.Equal(t, []Mesh{"alb"}, only.Policy.Meshes)
}

func TestFaultsInFiles(t *testing.T) {
	const head = "kind: ConfigMap\nmetadata: {name: plimsoll}\n"
	for text, want := range map[string][]string{
		"":                                   {"f: is empty"},
		"{kind: List, items: []}":            {"f: is empty"},
		inUTF16(manifests, binary.BigEndian): {"f:1: holds a zero byte, as UTF-32 does, and UTF-16 with no byte-order mark"},
		"\n\nmesh: x":                        {"f:3: mesh: cannot be"},
		"mesh: smi\n---\nmesh: alb":          {"f:3: holds a second"},
		"kind: ConfigMap\nmetadata: {name: other}":                          {"it holds ConfigMap other"},
		head + "---\nkind: Configmap\nmetadata: {name: plimsoll}\ndata: {}": {"f:4: has kind \"Configmap\""},
		head + "web: ''":                                                       {"f:3: web: is not a field of a ConfigMap"},
		head + "data:\n  web:\n    mesh: smi":                                  {"f:4: web: must be text"},
		head + "data:\n  web: ''\n  web: ''":                                   {`f:5: "web" is given twice`},
		head + "data:\n  Web: ''":                                              {"f:4: Web: cannot be a Deployment's name"},
		head + "data:\n  web: >\n    a: 1\n    b: 2":                           {"use | instead"},
		head + "data:\n  defaults: |\n    a: 1":                                {"f:5: defaults: a: unknown field"},
		head + "data:\n  defaults: |\n    a: 1\n  web: |\n    b: 1\n  api: ''": {"f:5: defaults: a: unknown", "f:7: web: b: unknown"},
		`{"kind": "List", "items": [` + "\n" + `{"kind": "ConfigMap", "metadata": {"name": "plimsoll"}, "data": {"web": "mesh: smi\nb: 1"}}]}`: {"f:2: web: b: unknown field; check its indentation, or see docs/policy.md for the fields (line 2 of the quoted text)"},
		strings.Repeat("#", 8<<20+1): {"larger than the limit of 8 MiB"},
	} {
		f, err := pluginstest.Parser.ReadFile("f", strings.NewReader(text), Defaults{})
		if err != nil {
			f = &File{}
			require.ErrorAs(t, err, &f.Problems)
		}
		require.Len(t, f.Problems, len(want), fmt.Sprintf("%.80s", text))
		for i := range want {
			assert.Contains(t, f.Problems[i].String(), want[i])
		}
	}
}
