package importer

import (
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/providers"
)

// entry is a policy as people write it.
type entry struct {
	Mesh          meshes          `yaml:"mesh"`
	Strategy      policy.Strategy `yaml:"strategy,omitempty"`
	Service       string          `yaml:"service,omitempty"`
	CanaryService string          `yaml:"canaryService,omitempty"`

	SMI     smiOptions     `yaml:"smi,omitempty"`
	Istio   istioOptions   `yaml:"istio,omitempty"`
	ALB     albOptions     `yaml:"alb,omitempty"`
	Gateway gatewayOptions `yaml:"gateway,omitempty"`

	DynamicStableScale         bool  `yaml:"dynamicStableScale,omitempty"`
	MinPodsPerReplicaSet       plain `yaml:"minPodsPerReplicaSet,omitempty"`
	MaxSurge                   plain `yaml:"maxSurge,omitempty"`
	MaxUnavailable             plain `yaml:"maxUnavailable,omitempty"`
	ReplicaProgressThreshold   plain `yaml:"replicaProgressThreshold,omitempty"`
	ScaleDownDelaySeconds      plain `yaml:"scaleDownDelaySeconds,omitempty"`
	AbortScaleDownDelaySeconds plain `yaml:"abortScaleDownDelaySeconds,omitempty"`
	ProgressDeadlineSeconds    plain `yaml:"progressDeadlineSeconds,omitempty"`
	ProgressDeadlineAbort      bool  `yaml:"progressDeadlineAbort,omitempty"`
	RollbackWindow             struct {
		Revisions plain `yaml:"revisions"`
	} `yaml:"rollbackWindow,omitempty,flow"`

	PreviewService        string   `yaml:"previewService,omitempty"`
	PreviewReplicaCount   plain    `yaml:"previewReplicaCount,omitempty"`
	AutoPromotionEnabled  *bool    `yaml:"autoPromotionEnabled,omitempty"`
	AutoPromotionSeconds  plain    `yaml:"autoPromotionSeconds,omitempty"`
	PrePromotionAnalysis  []string `yaml:"prePromotionAnalysis,omitempty,flow"`
	PostPromotionAnalysis []string `yaml:"postPromotionAnalysis,omitempty,flow"`

	CanaryMetadata podMetadata `yaml:"canaryMetadata,omitempty"`
	StableMetadata podMetadata `yaml:"stableMetadata,omitempty"`

	Steps    []step           `yaml:"steps,omitempty"`
	Analysis *background      `yaml:"analysis,omitempty,flow"`
	Checks   map[string]check `yaml:"checks,omitempty"`
}

// requirePromotion makes blue-green wait for a person.
func (e *entry) requirePromotion() { e.AutoPromotionEnabled, e.AutoPromotionSeconds = new(false), "" }

// plain is a number, percentage or time, written without quotes.
type plain string

func (p plain) MarshalYAML() (any, error) { return bare(string(p)), nil }

// verbatim is text whose leading white space counts, which the YAML library can lose in a | block.
type verbatim string

func (v verbatim) MarshalYAML() (any, error) {
	if strings.Contains(string(v), "\n") {
		return text(string(v)), nil
	}
	return string(v), nil
}

func plainNumber(n float64) plain { return plain(strconv.FormatFloat(n, 'f', -1, 64)) }

// plainTime is empty for no time at all.
func plainTime(d time.Duration) plain {
	if d == 0 {
		return ""
	}
	return plain(policy.FormatDuration(d))
}

type meshes []policy.Mesh

func (m meshes) MarshalYAML() (any, error) {
	switch len(m) {
	case 0:
		return noMesh, nil
	case 1:
		return m[0], nil
	}
	return []policy.Mesh(m), nil
}

type smiOptions struct {
	TrafficSplit string `yaml:"trafficSplit,omitempty"`
}

type istioOptions struct {
	VirtualServices []virtualService `yaml:"virtualServices,omitempty"`
	DestinationRule string           `yaml:"destinationRule,omitempty"`
	Hosts           bool             `yaml:"hosts,omitempty"`
}

type virtualService struct {
	Name   string   `yaml:"name"`
	Routes []string `yaml:"routes,omitempty,flow"`
}

type albOptions struct {
	Ingresses         []string `yaml:"ingresses,omitempty,flow"`
	StickinessSeconds plain    `yaml:"stickinessSeconds,omitempty"`
}

type gatewayOptions struct {
	HTTPRoutes []string `yaml:"httpRoutes,omitempty,flow"`
	GRPCRoutes []string `yaml:"grpcRoutes,omitempty,flow"`
}

type background struct {
	Checks       []string `yaml:"checks"`
	StartingStep int      `yaml:"startingStep,omitempty"`
}

type step struct {
	SetWeight      plain        `yaml:"setWeight,omitempty"`
	Pause          *pause       `yaml:"pause,omitempty,flow"`
	Analysis       []string     `yaml:"analysis,omitempty,flow"`
	SetCanaryScale *canaryScale `yaml:"setCanaryScale,omitempty,flow"`
	SetHeaderRoute *headerRoute `yaml:"setHeaderRoute,omitempty"`
	SetMirrorRoute *mirrorRoute `yaml:"setMirrorRoute,omitempty"`
	// replacesGate marks a pause in place of a gate that could not be converted.
	replacesGate bool
}

func (s step) waitsForPerson() bool { return s.Pause != nil && s.Pause.Duration == "" }

// sendsTraffic reports whether real requests reach the canary after s.
func (s step) sendsTraffic() bool {
	return s.SetWeight != "" && s.SetWeight != "0" || s.SetHeaderRoute != nil
}

func (s step) MarshalYAML() (any, error) {
	type fields step
	if !s.replacesGate {
		return fields(s), nil
	}
	return mapping("pause", &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle, LineComment: "in place of a gate that was not imported"}), nil
}

type pause struct {
	Duration plain `yaml:"duration,omitempty"`
}

type canaryScale struct {
	Replicas           plain `yaml:"replicas,omitempty"`
	Weight             plain `yaml:"weight,omitempty"`
	MatchTrafficWeight bool  `yaml:"matchTrafficWeight,omitempty"`
}

type headerRoute struct {
	Name  string        `yaml:"name"`
	Match []headerMatch `yaml:"match,omitempty"`
}

type headerMatch struct {
	HeaderName  string      `yaml:"headerName"`
	HeaderValue stringMatch `yaml:"headerValue,flow"`
}

type mirrorRoute struct {
	Name       string         `yaml:"name"`
	Percentage plain          `yaml:"percentage,omitempty"`
	Match      []requestMatch `yaml:"match,omitempty"`
}

type requestMatch struct {
	Method  stringMatch            `yaml:"method,omitempty,flow"`
	Path    stringMatch            `yaml:"path,omitempty,flow"`
	Headers map[string]stringMatch `yaml:"headers,omitempty"`
}

type stringMatch struct {
	Exact  string `yaml:"exact,omitempty"`
	Prefix string `yaml:"prefix,omitempty"`
	Regex  string `yaml:"regex,omitempty"`
}

// readStringMatch reads the form that Argo Rollouts and Istio share.
func readStringMatch(f field) stringMatch {
	return stringMatch{f.get("exact").text(), f.get("prefix").text(), f.get("regex").text()}
}

type check struct {
	Builtin       providers.Builtin `yaml:"builtin,omitempty"`
	Prometheus    *prometheus       `yaml:"prometheus,omitempty"`
	Datadog       *hostedOptions    `yaml:"datadog,omitempty,flow"`
	CloudWatch    *hostedOptions    `yaml:"cloudWatch,omitempty,flow"`
	NewRelic      *hostedOptions    `yaml:"newRelic,omitempty,flow"`
	Query         string            `yaml:"query,omitempty"`
	RequestsQuery string            `yaml:"requestsQuery,omitempty"`
	MinRequests   int               `yaml:"minRequests,omitempty"`
	HTTP          *httpCheck        `yaml:"http,omitempty"`
	CronJob       string            `yaml:"cronJob,omitempty"`
	Min           plain             `yaml:"min,omitempty"`
	Max           plain             `yaml:"max,omitempty"`
	Condition     string            `yaml:"condition,omitempty"`
	Window        plain             `yaml:"window,omitempty"`
	InitialDelay  plain             `yaml:"initialDelay,omitempty"`
	Interval      plain             `yaml:"interval,omitempty"`
	Timeout       plain             `yaml:"timeout,omitempty"`
	Count         int               `yaml:"count,omitempty"`
	FailureLimit  int               `yaml:"failureLimit,omitempty"`
	ErrorLimit    plain             `yaml:"errorLimit,omitempty"`
	DryRun        bool              `yaml:"dryRun,omitempty"`
}

type prometheus struct {
	Address      string `yaml:"address,omitempty"`
	Secret       string `yaml:"secret,omitempty"`
	Tenant       string `yaml:"tenant,omitempty"`
	TenantHeader string `yaml:"tenantHeader,omitempty"`
}

type httpCheck struct {
	URL         string            `yaml:"url,omitempty"`
	Secret      string            `yaml:"secret,omitempty"`
	Method      string            `yaml:"method,omitempty"`
	Headers     map[string]string `yaml:"headers,omitempty"`
	HeadersFrom string            `yaml:"headersFrom,omitempty"`
	Body        verbatim          `yaml:"body,omitempty"`
	JSONPath    string            `yaml:"jsonPath,omitempty"`
}
