package cli

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/plimsoll-dev/plimsoll/api/v1alpha1"
	"github.com/plimsoll-dev/plimsoll/internal/importer"
	"github.com/plimsoll-dev/plimsoll/internal/plugins/pluginstest"
	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/internal/sim"
	"github.com/plimsoll-dev/plimsoll/internal/steer"
	"github.com/plimsoll-dev/plimsoll/providers/http"
	"github.com/plimsoll-dev/plimsoll/providers/job"
	"github.com/plimsoll-dev/plimsoll/providers/kit/outbound"
	"github.com/plimsoll-dev/plimsoll/providers/prometheus"
)

var recordRelease = flag.Bool("record-release", false, "rewrite "+releasedFile+" from this source tree")

const releasedFile = "testdata/released.list"

// Users' scripts, policies and dashboards depend on these names. More may come, but none may go unnoticed.
func TestReleasedNamesRemain(t *testing.T) {
	names := slices.Concat(
		commandsAndFlags(t), exitCodes(t), outputFields(), pluginFields(t), metricNames(t), alertNames(t), documentedValues(t),
		jsonTags(t, "json webhook ", "internal/notify/*.go"), jsonTags(t, "json doctor ", "internal/cli/doctor.go"),
		schemaFields(t, "policy ", "manifests/schema/policy.schema.json"),
		schemaFields(t, "chart ", "manifests/chart/values.schema.json"),
	)
	slices.Sort(names)
	names = slices.Compact(names)
	if *recordRelease {
		require.NoError(t, os.WriteFile(releasedFile, []byte(strings.Join(names, "\n")+"\n"), 0o644))
	}
	released, err := os.ReadFile(releasedFile)
	require.NoError(t, err)
	for name := range strings.SplitSeq(strings.TrimSpace(string(released)), "\n") {
		if !slices.Contains(names, name) {
			t.Errorf("%q was released and is gone; put it back, or add the upgrade step to CHANGELOG.md and delete its line from %s", name, releasedFile)
		}
	}
}

// commandsAndFlags reads the reference, which has the flags that only package main adds.
func commandsAndFlags(t *testing.T) (names []string) {
	flagRow := regexp.MustCompile("^\\| `(?:(-\\w), )?(--[\\w-]+)")
	command := "command"
	for line := range strings.Lines(readAll(t, "docs/cli.md")) {
		if name, ok := strings.CutPrefix(line, "### "); ok {
			command = "command " + strings.TrimSpace(name)
			names = append(names, command)
		} else if row := flagRow.FindStringSubmatch(line); row != nil {
			for _, spelling := range row[1:] {
				if spelling != "" {
					names = append(names, command+" "+spelling)
				}
			}
		}
	}
	return names
}

// exitCodes runs what the commands run, from the state or the command line to the code.
func exitCodes(t *testing.T) (names []string) {
	waitThrough := func(states ...steer.View) (err error) {
		w := waiter{goal: untilPromoted}
		for _, state := range states {
			_, _, err = w.evaluate(state, noon)
		}
		return err
	}
	a := &app{stdout: &printer{raw: io.Discard}, stderr: &printer{raw: io.Discard}}
	waitUntil := func(ctx context.Context) error {
		unanswered := interceptor.Funcs{Get: func(ctx context.Context, _ client.WithWatch, _ client.ObjectKey, _ client.Object, _ ...client.GetOption) error {
			return ctx.Err()
		}}
		return a.wait(ctx, &cluster{WithWatch: interceptor.NewClient(nil, unanswered)}, "web", &waiter{}, formatText)
	}
	expired, stop := context.WithTimeout(t.Context(), 0)
	defer stop()
	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	_, badName := deploymentName("service/web")
	_, _, badOrder := steer.Order{Request: steer.Pause{}}.Decide(steer.State{}, atGate(promoted), noon)
	for meaning, err := range map[string]error{
		"success":     waitThrough(atGate(promoted)),
		"failure":     badOrder,
		"usage":       badName,
		"aborted":     waitThrough(atGate(aborted)),
		"superseded":  waitThrough(atGate(), atGate(v4Started)),
		"timed out":   waitUntil(expired),
		"degraded":    waitThrough(atGate(func(s *fixture) { s.Status().Phase = v1alpha1.PhaseDegraded })),
		"interrupted": waitUntil(interrupted),
	} {
		names = append(names, fmt.Sprintf("exit %d %s", a.report(interrupted, &cobra.Command{}, err), meaning))
	}
	return names
}

// readAll joins the files that match a pattern, tests aside.
func readAll(t *testing.T, pattern string) string {
	paths, err := filepath.Glob(filepath.Join("..", "..", pattern))
	require.NoError(t, err)
	var all strings.Builder
	for _, path := range paths {
		if !strings.HasSuffix(path, "_test.go") {
			content, err := os.ReadFile(path)
			require.NoError(t, err)
			all.Write(content)
		}
	}
	return all.String()
}

// findAll returns prefix and the first group, for each match of pattern in text.
func findAll(prefix, pattern, text string) (names []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		names = append(names, prefix+match[1])
	}
	return names
}

func alertNames(t *testing.T) []string {
	return findAll("alert ", `alert: (\w+)`, readAll(t, "manifests/monitoring/alerts.yaml"))
}

// jsonTags is for the types that this package cannot name.
func jsonTags(t *testing.T, prefix, files string) []string {
	return findAll(prefix, "`json:\"(\\w+)", readAll(t, files))
}

// documentedValues lists the values that JSON fields take, such as
// phases, wait reasons and conditions. A release records those that the manual names.
func documentedValues(t *testing.T) (names []string) {
	manual := readAll(t, "docs/*.md")
	for _, dir := range []string{"api/v1alpha1", "internal/importer"} {
		for _, value := range findAll("", `(?m)^(?:\t|const )[A-Z]\w* +(?:\w+ +)?= "([\w./-]+)"`, readAll(t, dir+"/*.go")) {
			if !*recordRelease || strings.Contains(manual, "`"+value+"`") {
				names = append(names, "value "+filepath.Base(dir)+" "+value)
			}
		}
	}
	return names
}

// metricNames reads the generated table. The labels that every metric has, and the labels' values, come from the source.
func metricNames(t *testing.T) (names []string) {
	for _, word := range findAll("", `"([a-z_]+)"`, readAll(t, "metrics/*.go")) {
		if slices.Contains([]string{"namespace", "deployment", "promoted", "aborted", "superseded", "pass", "fail", "no_data", "error"}, word) {
			names = append(names, "metric label "+word)
		}
	}
	rows := regexp.MustCompile("(?m)^\\| `(plimsoll_\\w+)` \\| (\\w+) \\|([^|]*)\\|").FindAllStringSubmatch(readAll(t, "docs/metrics.md"), -1)
	for _, row := range rows {
		names = append(names, "metric "+row[1]+" "+row[2])
		for _, label := range regexp.MustCompile("`(\\w+)`").FindAllStringSubmatch(row[3], -1) {
			names = append(names, "metric "+row[1]+"{"+label[1]+"}")
		}
	}
	return names
}

// outputFields lists what -o json prints.
func outputFields() (names []string) {
	for prefix, value := range map[string]any{
		"status ": v1alpha1.Shift{}, "why ": steer.Explanation{}, "history ": historyReport{}, "doctor findings.": finding{},
		"check ": checkOutput{}, "lint ": lintReport{}, "simulate ": sim.Timeline{}, "import ": importer.Result{}, "version ": versionInfo{},
	} {
		names = append(names, jsonFields("json "+prefix, reflect.TypeOf(value))...)
	}
	for provider, options := range map[string]any{
		prometheus.Descriptor().Name: outbound.Endpoint{}, http.Descriptor().Name: http.Options{}, job.Descriptor().Name: job.Options{},
	} {
		name := "json lint entries.policy.checks." + provider
		names = append(append(names, name), jsonFields(name+".", reflect.TypeOf(options))...)
	}
	return names
}

// pluginFields reads a policy that sets every option, since no type of lint's report has the plugins' fields.
func pluginFields(t *testing.T) (names []string) {
	p, _, err := pluginstest.Parser.Parse("web", "", `
mesh: [smi, istio, alb, gateway]
strategy: blueGreen
service: [a, b]
previewService: c
smi: {trafficSplit: a}
istio: {virtualServices: {name: a, routes: b}, destinationRule: c}
alb: {ingresses: a, stickinessSeconds: 1}
gateway: {httpRoutes: a, grpcRoutes: b}`)
	require.NoError(t, err)
	hosts, _, err := pluginstest.Parser.Parse("web", "", "{mesh: istio, istio: {hosts: true}}")
	require.NoError(t, err)
	var walk func(prefix string, value any)
	walk = func(prefix string, value any) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				walk(prefix, item)
			}
		case map[string]any:
			for name, field := range value {
				names = append(names, prefix+name)
				walk(prefix+name+".", field)
			}
		}
	}
	text, err := json.Marshal([]*policy.Policy{p, hosts})
	require.NoError(t, err)
	var stored any
	require.NoError(t, json.Unmarshal(text, &stored))
	walk("json lint entries.policy.", stored)
	return names
}

// jsonFields follows our own types only.
func jsonFields(prefix string, of reflect.Type) (names []string) {
	switch of.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return jsonFields(prefix, of.Elem())
	case reflect.Struct:
		if !strings.HasPrefix(of.PkgPath(), "github.com/plimsoll-dev/") {
			return nil
		}
		for field := range of.Fields() {
			switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
			case name == "" && field.Anonymous:
				names = append(names, jsonFields(prefix, field.Type)...)
			case name != "-" && field.IsExported():
				if name == "" {
					name = field.Name
				}
				names = append(append(names, prefix+name), jsonFields(prefix+name+".", field.Type)...)
			}
		}
	}
	return names
}

// A jsonSchema has the keywords that lead to the names of fields and to their allowed words.
type jsonSchema struct {
	Ref                     string `json:"$ref"`
	Definitions, Properties map[string]jsonSchema
	AnyOf, OneOf            []jsonSchema
	Items                   *jsonSchema
	Enum                    []any
	// AdditionalProperties is false, or the schema of a map's values.
	AdditionalProperties json.RawMessage
}

func schemaFields(t *testing.T, prefix, path string) (names []string) {
	var root jsonSchema
	require.NoError(t, json.Unmarshal([]byte(readAll(t, path)), &root))
	var walk func(prefix string, s jsonSchema)
	walk = func(prefix string, s jsonSchema) {
		for name, property := range s.Properties {
			names = append(names, prefix+name)
			walk(prefix+name+".", property)
		}
		for _, word := range s.Enum {
			names = append(names, fmt.Sprintf("%s=%v", strings.TrimSuffix(prefix, "."), word))
		}
		for _, alternative := range slices.Concat(s.AnyOf, s.OneOf) {
			walk(prefix, alternative)
		}
		if s.Items != nil {
			walk(prefix, *s.Items)
		}
		var values jsonSchema
		if json.Unmarshal(s.AdditionalProperties, &values) == nil {
			walk(prefix+"*.", values)
		}
		if s.Ref != "" {
			walk(prefix, root.Definitions[strings.TrimPrefix(s.Ref, "#/definitions/")])
		}
	}
	walk(prefix, root)
	return names
}
