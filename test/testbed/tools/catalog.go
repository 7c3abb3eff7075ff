package tools

import (
	"fmt"
	"os"
	"runtime"
	"strings"
)

// VersionEnv names the variable that selects another Kubernetes version, such
// as 1.30.2. While it is set, Kubernetes programs found on PATH or in
// KUBEBUILDER_ASSETS are passed over, because their version is unknown.
// The value "newest" stands for the newest that Plimsoll supports.
const VersionEnv = "PLIMSOLL_KUBERNETES_VERSION"

const (
	defaultKubernetes = "1.34.3"
	newestKubernetes  = "1.37.2" // as in test/programs/kubernetes/go.mod
	etcdVersion       = "3.6.5"
	prometheusVersion = "3.5.0"
	helmVersion       = "4.2.0"
	linterVersion     = "2.12.2"
	shellcheckVersion = "0.11.0"
	traefikVersion    = "3.7.1"
	nodeVersion       = "24"
	koVersion         = "0.18.1"
	goreleaserVersion = "2.11.2"
)

// localUse says when a copy that is already on the machine will do.
type localUse int

const (
	localFirst localUse = iota
	// localLast is for programs whose copy on PATH is often a wrapper or of a
	// version that behaves differently.
	localLast
	localNever
)

type program struct {
	name    string
	local   localUse
	conda   string // a conda-forge package specification
	release release
	// module, if set, is the program's only source.
	module *goModule
}

// KubernetesVersion is the version that Find installs.
func KubernetesVersion() string {
	switch v := strings.TrimPrefix(strings.TrimSpace(os.Getenv(VersionEnv)), "v"); v {
	case "":
		return defaultKubernetes
	case "newest":
		return newestKubernetes
	default:
		return v
	}
}

func lookUp(name string) (program, error) {
	platform := runtime.GOOS + "-" + runtime.GOARCH
	switch name {
	case "kube-apiserver", "kube-controller-manager":
		if KubernetesVersion() == newestKubernetes {
			return program{name: name, local: localNever, module: &goModule{
				dir: "kubernetes", pkg: "k8s.io/kubernetes/cmd/" + name, stamp: kubernetesStamp(newestKubernetes)}}, nil
		}
		return kubernetes(name, "kubernetes-server", KubernetesVersion(), localFirst), nil
	case "kubectl":
		version := KubernetesVersion()
		if version == newestKubernetes {
			// conda-forge has none this new, and Plimsoll depends on the servers only.
			version = defaultKubernetes
		}
		return kubernetes(name, "kubernetes-client", version, localLast), nil
	case "istiod":
		return program{name: name, local: localNever, module: &goModule{
			dir: "istiod", pkg: "istio.io/istio/pilot/cmd/pilot-discovery"}}, nil
	case "kustomize-controller":
		// conda-forge has only Flux's command line. The tag leaves Envoy's API out of Google's storage client.
		return program{name: name, local: localNever, module: &goModule{
			dir: "flux", pkg: "github.com/fluxcd/kustomize-controller", tags: "disable_grpc_modules", shares: "sigs.k8s.io/controller-runtime"}}, nil
	case "etcd":
		base := "https://github.com/etcd-io/etcd/releases/download/v" + etcdVersion + "/"
		return program{name: name, local: localFirst, conda: "etcd", release: release{
			base + "etcd-v" + etcdVersion + "-" + platform + ".tar.gz", base + "SHA256SUMS"}}, nil
	case "prometheus", "promtool":
		base := "https://github.com/prometheus/prometheus/releases/download/v" + prometheusVersion + "/"
		return program{name: name, local: localFirst, conda: "prometheus", release: release{
			base + "prometheus-" + prometheusVersion + "." + platform + ".tar.gz", base + "sha256sums.txt"}}, nil
	case "helm":
		url := "https://get.helm.sh/helm-v" + helmVersion + "-" + platform + ".tar.gz"
		return program{name: name, local: localLast, conda: "kubernetes-helm=" + helmVersion, release: release{url, url + ".sha256sum"}}, nil
	case "traefik":
		base := "https://github.com/traefik/traefik/releases/download/v" + traefikVersion + "/traefik_v" + traefikVersion
		return program{name: name, local: localLast, conda: "traefik=" + traefikVersion, release: release{
			base + "_" + runtime.GOOS + "_" + runtime.GOARCH + ".tar.gz", base + "_checksums.txt"}}, nil
	case "golangci-lint":
		base := "https://github.com/golangci/golangci-lint/releases/download/v" + linterVersion + "/golangci-lint-" + linterVersion
		return program{name: name, local: localLast, conda: "golangci-lint=" + linterVersion, release: release{
			base + "-" + platform + ".tar.gz", base + "-checksums.txt"}}, nil
	case "shellcheck":
		// Its makers publish no checksums.
		return program{name: name, local: localLast, conda: "shellcheck=" + shellcheckVersion}, nil
	case "npm":
		// It comes with Node.js, which only builds and lints the dashboard's page.
		return program{name: name, local: localFirst, conda: "nodejs=" + nodeVersion}, nil
	case "chromium":
		return program{name: name, local: localFirst}, nil
	case "ko":
		return goreleased(name, "ko-build/ko", koVersion), nil
	case "goreleaser":
		return goreleased(name, "goreleaser/goreleaser", goreleaserVersion), nil
	}
	return program{}, fmt.Errorf("unknown program %q; choose etcd, kube-apiserver, kube-controller-manager, "+
		"kubectl, prometheus, promtool, helm, traefik, istiod, kustomize-controller, golangci-lint, shellcheck, npm, chromium, ko or goreleaser", name)
}

// goreleased is a program whose release names its archives as in ko_Linux_x86_64.tar.gz.
func goreleased(name, repository, version string) program {
	base := "https://github.com/" + repository + "/releases/download/v" + version + "/"
	system := strings.ToUpper(runtime.GOOS[:1]) + runtime.GOOS[1:]
	archive := name + "_" + system + "_" + strings.Replace(runtime.GOARCH, "amd64", "x86_64", 1) + ".tar.gz"
	return program{name: name, local: localLast, conda: name + "=" + version, release: release{base + archive, base + "checksums.txt"}}
}

func kubernetes(name, condaPackage, version string, local localUse) program {
	if os.Getenv(VersionEnv) != "" {
		local = localNever
	}
	url := fmt.Sprintf("https://dl.k8s.io/release/v%s/bin/%s/%s/%s", version, runtime.GOOS, runtime.GOARCH, name)
	return program{name: name, local: local, conda: condaPackage + "=" + version, release: release{url, url + ".sha256"}}
}

// kubernetesStamp is what Kubernetes's own build sets. Without it the servers call themselves v0.0.0.
func kubernetesStamp(version string) []string {
	parts := strings.Split(version, ".")
	const pkg = "k8s.io/component-base/version."
	return []string{pkg + "gitVersion=v" + version, pkg + "gitMajor=" + parts[0], pkg + "gitMinor=" + parts[1]}
}
