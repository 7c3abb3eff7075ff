package lang

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Values is what the placeholders stand for.
type Values struct {
	Namespace, Deployment, Service string
	// CanaryService is empty unless the policy has one.
	CanaryService string
	// Withheld are the Services of the namespace that the sample must not use.
	Withheld []string
	// CanaryHash and StableHash are pod-template-hashes.
	CanaryHash, StableHash string
	// Revisions is keyed by pod-template-hash, so that labels and images follow a change of CanaryHash.
	Revisions map[string]Pods
	// Now is when the sample is taken.
	Now    time.Time
	Window time.Duration
	// Args are the check's.
	Args []Arg

	// example gives every revision every label and container.
	example bool
}

// Pods is what placeholders can read of a revision's pod template.
type Pods struct {
	Labels map[string]string
	// Images is keyed by the container's name.
	Images map[string]string
	// Main is the container whose image needs no name, or "" if there are several to choose from.
	Main string
}

// Example has a value for every placeholder, for checking what a template expands to.
var Example = Values{
	Namespace: "namespace", Deployment: "deployment", Service: "service", CanaryService: "canary-service",
	CanaryHash: "canary", StableHash: "stable", Now: time.Unix(1e9, 0), Window: time.Minute, example: true,
}

// WithAnyPods stands for whatever labels and images a revision may have. None of its own can be a namespace's name.
func (v Values) WithAnyPods() Values {
	v.example = true
	return v
}

// NoValue is the error of a placeholder that is well written, but has nothing to stand for.
type NoValue string

func (e NoValue) Error() string { return string(e) }

// Withheld is the error of using one of Values.Withheld. It is that Service's name.
type Withheld string

func (e Withheld) Error() string { return "Service " + string(e) + " may not lead to stable now" }

func noValue(name, format string, args ...any) error {
	return NoValue(fmt.Sprintf("{{%s}} has no value: %s", name, fmt.Sprintf(format, args...)))
}

// The placeholders that other packages have rules for.
const (
	Now           = "now"
	WindowStart   = "windowStart"
	Service       = "service"
	CanaryService = "canaryService"
)

const (
	window = "window"
	// inSeconds follows the name of a time.
	inSeconds = ".unix"

	everyPlaceholder = "{{namespace}}, {{deployment}}, {{service}}, {{canaryService}}, {{canaryHash}}, {{stableHash}}, " +
		"{{canary.labels.KEY}}, {{stable.labels.KEY}}, {{canary.image}}, {{stable.image}}, {{window}}, {{now}}, {{windowStart}}, {{args.NAME}}"
)

var (
	placeholder = regexp.MustCompile(`\{\{\s*([^{}\s]+)\s*\}\}`)
	ofPods      = regexp.MustCompile(`^(canary|stable)\.(?:labels\.(.+)|image(?:\.(.+))?)$`)
	// plainText fits every label and every image that can be pulled. It ends no string in a language nested in a URL or in JSON.
	plainText = regexp.MustCompile(`^[A-Za-z0-9][\w.:/@-]*$`)
)

// Uses reports whether text has a placeholder, in any of its forms.
func Uses(text, name string) bool {
	return hasPlaceholder(text, func(used string) bool { return strings.TrimSuffix(used, inSeconds) == name })
}

// ReadsPods reports whether text has a label or an image, which the author of a pod template chooses, and not the policy's.
func ReadsPods(text string) bool { return hasPlaceholder(text, ofPods.MatchString) }

func hasPlaceholder(text string, fits func(name string) bool) bool {
	return slices.ContainsFunc(placeholder.FindAllStringSubmatch(text, -1), func(match []string) bool { return fits(match[1]) })
}

// isNumber reports whether a placeholder may stand outside quotes in PromQL.
func isNumber(name string) bool {
	return name == window || name == Now+inSeconds || name == WindowStart+inSeconds
}

func (v Values) lookUp(name string) (string, error) {
	switch name {
	case "namespace":
		return v.Namespace, nil
	case "deployment":
		return v.Deployment, nil
	case Service:
		return v.Service, nil
	case "canaryHash":
		return v.CanaryHash, nil
	case "stableHash":
		return v.StableHash, nil
	case window:
		return Duration(v.Window), nil
	case CanaryService:
		if v.CanaryService == "" {
			return "", noValue(name, "the policy has no canaryService; add one")
		}
		if slices.Contains(v.Withheld, v.CanaryService) {
			return "", Withheld(v.CanaryService)
		}
		return v.CanaryService, nil
	case Now, Now + inSeconds:
		return v.timeAgo(name, 0)
	case WindowStart, WindowStart + inSeconds:
		if v.Window == 0 {
			return "", noValue(name, "the check has no window; add one, such as window: 1m")
		}
		return v.timeAgo(name, v.Window)
	}
	if isArg(name) {
		return v.arg(name)
	}
	if parts := ofPods.FindStringSubmatch(name); parts != nil {
		return v.fromPods(name, parts[1], parts[2], parts[3])
	}
	return "", fmt.Errorf("unknown placeholder %.40q; use one of %s", name, everyPlaceholder)
}

func (v Values) timeAgo(name string, ago time.Duration) (string, error) {
	switch at := v.Now.Add(-ago); {
	case v.Now.IsZero():
		return "", noValue(name, "only a check has a time")
	case strings.HasSuffix(name, inSeconds):
		return strconv.FormatInt(at.Unix(), 10), nil
	default:
		return at.UTC().Format(time.RFC3339), nil
	}
}

// fromPods returns a revision's label or, with no label, a container's image.
func (v Values) fromPods(name, role, label, container string) (value string, err error) {
	switch {
	case label != "" && len(validation.IsQualifiedName(label)) > 0:
		return "", fmt.Errorf("%.80q is not a label's key; write one as in {{%s.labels.app.kubernetes.io/version}}", label, role)
	case container != "" && len(validation.IsDNS1123Label(container)) > 0:
		return "", fmt.Errorf("%.80q is not a container's name; write one as in {{%s.image.web}}", container, role)
	case v.example:
		return role + "_value", nil
	}
	hash := v.CanaryHash
	if role == "stable" {
		hash = v.StableHash
	}
	pods := v.Revisions[hash]
	if value = pods.Labels[label]; label == "" {
		value = pods.Images[cmp.Or(container, pods.Main)]
	}
	containers := strings.Join(slices.Sorted(maps.Keys(pods.Images)), ", ")
	switch {
	case value != "" && IsPlain(value):
		return value, nil
	case value != "":
		return "", noValue(name, `in revision %s it has ".." or a character that could change a request; correct the pod template`, hash)
	case label != "":
		return "", noValue(name, "the pods of revision %s have no label %s, or it is empty; add it to the pod template, or correct the key", hash, label)
	case containers == "":
		return "", noValue(name, "revision %s has no pods", hash)
	}
	return "", noValue(name, "revision %s has the containers %.200s; name one, as in {{%s.image.NAME}}", hash, containers, role)
}
